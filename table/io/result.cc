#include "table/io/result.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "common/base/text.h"
#include "faro/errors.h"
#include "table/schema.h"

namespace faro::table {

void Result::SortBy(const std::vector<Field>& keys, const std::vector<Field>& shown) {
  using Type = KeySpec::Type;
  for (const Field& field : keys) {
    const KeySpec& key = field.key;
    const auto column = std::ranges::find(shown, field.name(), &Field::name);
    if (column == shown.end() || field.kind == Value::Kind::kMissing ||
        field.kind != column->kind || key.type != column->key.type || key.type == Type::kNocase ||
        key.type == Type::kNatural) {
      return;
    }
    // Empty text is the least text. It is either written as null, or stands apart from the nulls.
    const bool is_empty_least = field.is_empty_null && key.is_text();
    if (field.is_untyped && !field.is_empty_null && key.is_text() && key.empty_first) return;
    order.push_back({.field = static_cast<uint32_t>(column - shown.begin()),
                     .descending = key.descending,
                     .nulls_first = key.empty_first || (is_empty_least && !key.descending)});
  }
}

void CheckColumns(const Result& result) {
  if (result.columns.size() > kMaxColumns) {
    throw BadInput(fmt::format("the result would have more than {} columns", kMaxColumns));
  }
  if (result.format == FormatKind::kCsv) return;
  std::set<std::string_view> names;
  for (const Result::Column& column : result.columns) {
    if (!IsUtf8(column.name)) {
      throw BadInput(fmt::format(
          "the column name {} is not UTF-8, which {} needs; convert the file with iconv",
          QuoteText(column.name), NameOf(result.format)));
    }
    if (!names.insert(column.name).second) {
      throw BadInput(fmt::format(
          "two columns are named {}, which {} does not allow; choose one with --columns",
          QuoteText(column.name), NameOf(result.format)));
    }
  }
}

}  // namespace faro::table
