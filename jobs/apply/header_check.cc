#include "jobs/apply/header_check.h"

#include <absl/strings/str_replace.h>

#include <algorithm>

#include "common/base/text.h"
#include "table/keys/number.h"

namespace faro::apply {
namespace {

// Bounds the scratch space for a command that prints only at the end of its input.
constexpr uint64_t kMaxRetainedBytes = kGiB;

bool IsFiniteNumber(std::string_view text) {
  std::string scratch;
  table::Number number;
  return table::ParseNumber(text, {}, scratch, number) &&
         number.form == table::Number::Form::kFinite;
}

}  // namespace

HeaderCheck::HeaderCheck(table::Command& command, const Layout& layout)
    : table_(layout.for_command),
      allows_numbers_(command.result().format == table::FormatKind::kCsv &&
                      command.job().task().info().partitions == 1),
      input_(4 * kMiB, fs::path(command.job().task().info().scratch) / "command-input"),
      remaining_bytes_(table_.has_header ? kMaxRetainedBytes : 0) {}

void HeaderCheck::AddInput(std::string_view rows) {
  if (remaining_bytes_ == 0) return;
  remaining_bytes_ -= std::min<uint64_t>(remaining_bytes_, rows.size());
  input_.Add(rows);
}

bool HeaderCheck::IsDataRow(const CsvRow& row) {
  remaining_bytes_ = 0;
  std::vector<std::string_view> texts;
  bool has_number = false;
  for (size_t column = 0; column < row.size(); ++column) {
    const std::string_view field = row[column];
    if (field.empty()) continue;
    if (std::ranges::contains(table_.columns, field, &table::Result::Column::name)) return false;
    if (IsFiniteNumber(TrimWhitespace(field))) {
      has_number = true;
    } else {
      texts.push_back(field);
    }
  }
  if (texts.empty()) return !allows_numbers_;
  return has_number ||
         std::ranges::all_of(texts, [this](std::string_view text) { return IsInputValue(text); });
}

bool HeaderCheck::IsInputValue(std::string_view value) {
  const std::string encoded =
      absl::StrReplaceAll(std::string(value), {{"\"", table_.has_quotes ? "\"\"" : "\""}});
  const auto is_boundary = [this](std::string_view rows, size_t index) {
    return index >= rows.size() || rows[index] == table_.delimiter || rows[index] == '\n' ||
           rows[index] == '"';
  };
  bool is_found = false;
  input_.ForEach([&](std::string_view rows) {
    for (size_t index = rows.find(encoded); !is_found && index != std::string_view::npos;
         index = rows.find(encoded, index + 1)) {
      is_found =
          (index == 0 || is_boundary(rows, index - 1)) && is_boundary(rows, index + encoded.size());
    }
  });
  return is_found;
}

}  // namespace faro::apply
