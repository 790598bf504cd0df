#include "table/io/key_reader.h"

#include <fmt/core.h>

#include "common/base/bytes.h"

namespace faro::table {

size_t GroupSizeOf(std::string_view key) {
  return __builtin_bswap32(LoadUnaligned<uint32_t>(key.end() - kGroupSizeBytes));
}

void NoteNumericKeys(Task& task, const Input& input, std::span<const Slot> keys,
                     std::string_view option, const InputReport& report) {
  for (const Slot slot : keys) {
    const Field field = input.fields().Of(slot);
    const auto column = report.columns.find(field.name());
    if (field.key.has_type || column == report.columns.end() ||
        !column->second.looks.are_all_numbers_in_text()) {
      continue;
    }
    const std::string& given = input.uses()[slot].spec.column;
    task.AddNote(
        fmt::format("note: the values of {} are all numbers, but are ordered as text; for their "
                    "order by value, use {} {}",
                    given, option, QuoteShellArgument(given + ":number")));
  }
}

std::string NameGroup(const std::vector<Field>& fields, KeyEncoder::Values values,
                      std::string_view key) {
  std::string name;
  for (const Field& field : fields) {
    if (!name.empty()) name += ", ";
    const std::optional<std::string> text = ConsumeTextKeyField(field.key, values, key);
    if (!text) return name + "one value of " + field.name();
    name += *text;
  }
  return name;
}

}  // namespace faro::table
