#include "jobs/table_join/summary.h"

#include <fmt/core.h>

#include "common/base/text.h"
#include "jobs/table_join/shuffle.h"

namespace faro::table_join {
namespace {

enum class Look { kNothing, kNumbers, kNumbersInText, kOther };

struct Key {
  Key(const Side& side, table::Slot slot, const table::InputReport& report)
      : name(side.input.fields().Of(slot).name()) {
    const auto column = report.columns.find(name);
    if (column == report.columns.end()) return;
    const table::InputReport::Looks& looks = column->second.looks;
    has_non_ascii_utf8 = looks.non_ascii_utf8;
    non_utf8_file = looks.non_utf8_file;
    if (looks.other_text) {
      look = Look::kOther;
    } else if (looks.numbers_in_text) {
      look = Look::kNumbersInText;
    } else if (looks.numbers) {
      look = Look::kNumbers;
    }
  }

  std::string name;
  Look look = Look::kNothing;
  bool has_non_ascii_utf8 = false;
  std::string non_utf8_file;
};

// Throws BadInput if `key` has values in another encoding than the UTF-8 of `other`.
void CheckEncoding(const Key& key, const Key& other) {
  if (key.non_utf8_file.empty() || !other.has_non_ascii_utf8 || !other.non_utf8_file.empty())
    return;
  throw BadInput(fmt::format(
      "{}: the key {} has values that are not UTF-8, and so cannot match those of the other side; "
      "convert the file, as with iconv -f WINDOWS-1252 -t UTF-8",
      key.non_utf8_file, QuoteText(key.name)));
}

void NoteUnlikeKeys(Task& task, std::string_view option, const Key& left, const Key& right) {
  if (left.look == right.look || left.look == Look::kNothing || right.look == Look::kNothing)
    return;
  const std::string pair = left.name == right.name ? left.name : left.name + "=" + right.name;
  if (left.look == Look::kOther || right.look == Look::kOther) {
    task.AddNote(fmt::format("note: the values of {} look like numbers on the {} only", pair,
                             left.look == Look::kOther ? "right" : "left"));
    return;
  }
  task.AddNote(fmt::format(
      "note: the values of {} are numbers on the {} only, and text on the other side; to match "
      "them by value, use {} {}",
      pair, left.look == Look::kNumbers ? "left" : "right", option,
      table::QuoteShellArgument(pair + ":number")));
}

}  // namespace

void Summarize(Task& task, const Options& options, std::span<const table::InputReport> reports) {
  for (size_t index = 0; index < options.left.keys.size(); ++index) {
    const Key left_key(options.left, options.left.keys[index], reports[0]);
    const Key right_key(options.right, options.right.keys[index], reports[1]);
    CheckEncoding(left_key, right_key);
    CheckEncoding(right_key, left_key);
  }

  const int64_t left = task.Total(kUnmatchedLeft);
  const int64_t right = task.Total(kUnmatchedRight);
  task.AddNote(fmt::format("note: {} and {} found no partner", FormatQuantity(left, "left row"),
                           FormatQuantity(right, "right row")));
  if (task.Total(kMatchedLeft) == 0 && left > 0 && right > 0) {
    task.AddNote(
        "warning: no row found a partner; see that the keys are spelled alike on both sides, or "
        "give them a type such as :number, :time or :nocase");
  }

  const auto compare = [&](std::string_view option, table::Slot of_left, table::Slot of_right) {
    NoteUnlikeKeys(task, option, Key(options.left, of_left, reports[0]),
                   Key(options.right, of_right, reports[1]));
  };
  for (size_t key = 0; key < options.left.keys.size(); ++key) {
    compare("--on", options.left.keys[key], options.right.keys[key]);
  }
  if (options.left.asof) compare("--asof", *options.left.asof, *options.right.asof);
}

}  // namespace faro::table_join
