#include "jobs/sort/summary.h"

#include <fmt/format.h>

#include "common/base/text.h"
#include "table/io/key_reader.h"

namespace faro::sort {
namespace {

std::string NamesOfKeys(const Options& options, size_t count) {
  std::vector<std::string> names;
  for (const table::Slot slot : std::span(options.keys).first(count)) {
    names.push_back(options.input.fields().Of(slot).name());
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

void NoteDropped(Task& task, const Options& options) {
  std::vector<std::string> rules;
  if (options.unique) {
    rules.push_back("--unique keeps one for each " + NamesOfKeys(options, options.keys.size()));
  }
  if (options.top && options.group_keys == 0) {
    rules.push_back(fmt::format("--top keeps {} in all", *options.top));
  } else if (options.top) {
    const bool may_surprise = options.group_keys + 1 < options.keys.size();
    rules.push_back(fmt::format("--top keeps {} for each {}{}", *options.top,
                                NamesOfKeys(options, options.group_keys),
                                may_surprise ? " (--group-by N groups by the first N keys)" : ""));
  }
  const uint64_t dropped = table::RecordsKept(task) - task.Total("output_records");
  task.AddNote(fmt::format("note: dropped {}; {}", FormatQuantity(dropped, "record"),
                           fmt::join(rules, ", and ")));
}

}  // namespace

void Summarize(Task& task, const Options& options, const table::InputReport& report) {
  table::NoteNumericKeys(task, options.input, options.keys, "--key", report);
  if (options.filters() && !options.check) NoteDropped(task, options);
}

}  // namespace faro::sort
