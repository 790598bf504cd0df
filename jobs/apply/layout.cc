#include "jobs/apply/layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "table/serialized_value.h"
#include "table/value_text.h"

namespace faro::apply {
namespace {

// Returns false if the input has no such column.
bool GiveType(table::Input& input, const table::KeySpec& type) {
  const std::vector<table::Column>& columns = input.plan().table.columns;
  auto found = std::ranges::find(columns, type.column, &table::Column::name);
  if (found == columns.end()) {
    found = std::ranges::find_if(
        columns, [&](const table::Column& column) { return MayName(type.column, column.name); });
  }
  if (found == columns.end()) return false;
  input.AddAt(found - columns.begin(), {table::Use::Role::kTyped, type});
  return true;
}

// Spreadsheets leave unnamed columns after the last one. A dict has a key for only one of them.
std::vector<table::Field> TakeBlankColumns(std::vector<table::Field>& fields) {
  const auto is_unnamed = [](const table::Field& field) { return field.name().empty(); };
  std::vector<table::Field> blank;
  if (std::ranges::count_if(fields, is_unnamed) < 2) return blank;
  while (!fields.empty() && is_unnamed(fields.back())) {
    blank.push_back(std::move(fields.back()));
    fields.pop_back();
  }
  return blank;
}

void CheckNamesDiffer(const std::vector<table::Field>& fields) {
  std::set<std::string_view> names;
  for (const table::Field& field : fields) {
    if (names.insert(field.name()).second) continue;
    throw BadInput(fmt::format(
        "two columns are named {}, which a dict does not allow; choose one with --columns",
        QuoteText(field.name())));
  }
}

}  // namespace

std::string Layout::NameGroup(std::string_view key) const {
  std::string name;
  std::string scratch;
  const char* at = key.data();
  for (const table::Field& field : keys) {
    const table::Value value = table::DeserializeValue(at);
    name += fmt::format("{}{}={}", name.empty() ? "" : ", ", field.name(),
                        QuoteText(table::FormatValue(value, scratch)));
  }
  return name;
}

Layout LayOut(const Options& options, const table::Result& result) {
  Layout layout;
  for (const table::KeySpec& type : options.loose_types) {
    if (!GiveType(options.input, type)) layout.unknown_typed.push_back(type.column);
  }
  layout.keys = options.input.fields().Of(options.by);
  layout.shown = options.input.fields().Shown();
  if (options.function) {
    layout.blank = TakeBlankColumns(layout.shown);
    CheckNamesDiffer(layout.shown);
  }

  // A command is written for the input, whatever becomes of the result.
  const table::InputPlan& plan = options.input.plan();
  const bool is_csv = plan.files.format == table::FormatKind::kCsv;
  const char delimiter = is_csv ? plan.table.delimiter : ',';
  layout.for_command = {.delimiter = delimiter == CsvDialect::kBlanks ? ' ' : delimiter,
                        .has_header = result.has_header,
                        .has_quotes = !is_csv || options.input.options().csv.quotes};
  for (const table::Field& field : layout.shown) layout.for_command.Add(field);
  return layout;
}

}  // namespace faro::apply
