#include "jobs/apply/write.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "jobs/apply/report.h"
#include "table/serialized_value.h"
#include "table/value_text.h"

namespace faro::apply {
namespace {

template <class Column>
std::vector<std::string> NamesOf(const std::vector<Column>& columns) {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const Column& column : columns) names.push_back(column.name);
  return names;
}

// Where `others` has each of the names. Throws BadInput unless they are the same names.
std::vector<size_t> PlacesIn(const std::vector<std::string>& others,
                             const std::vector<std::string>& names, std::string_view hint) {
  const auto refuse = [&](const std::string& name) {
    return BadInput(
        fmt::format("some rows of the result have the column {}, and others lack it; {}",
                    QuoteText(name), hint));
  };
  std::multimap<std::string, size_t> unclaimed;
  for (size_t place = 0; place < others.size(); ++place) unclaimed.emplace(others[place], place);
  std::vector<size_t> places;
  for (const std::string& name : names) {
    const auto found = unclaimed.lower_bound(name);
    if (found == unclaimed.end() || found->first != name) throw refuse(name);
    places.push_back(found->second);
    unclaimed.erase(found);
  }
  if (!unclaimed.empty()) throw refuse(unclaimed.begin()->first);
  return places;
}

// Throws BadInput for an integer that a double cannot represent.
table::Value WidenToDouble(const table::Value& number, const std::string& column) {
  using enum table::Value::Kind;
  constexpr double kMinInexactInteger = 0x1p53;
  const double widened = table::GetValueAsDouble(number);
  if (std::abs(widened) >= kMinInexactInteger &&
      (number.kind == kInteger || (number.kind == kDecimal && !number.text.contains('.')))) {
    std::string scratch;
    const std::string_view digits = table::FormatValue(number, scratch);
    if (digits != fmt::format("{:.0f}", widened)) {
      throw BadInput(fmt::format(
          "the result's column {} has floats, and also the integer {}, which a float would round; "
          "pass --type {} to keep its digits, or --type {} to round it",
          QuoteText(column), QuoteText(digits), table::QuoteShellArgument(column + ":text"),
          table::QuoteShellArgument(column + ":float")));
    }
  }
  return table::Value::MakeDouble(widened);
}

}  // namespace

std::vector<table::ValueStatistics> DescribeResult(const Options& options, const Layout& layout,
                                                   std::span<const std::string> reports,
                                                   table::Result& result) {
  const std::string_view hint =
      options.function ? "give None for no value"
                       : "the command runs once for each part, and must always print one header";
  std::vector<GivenColumn> columns;
  std::vector<GivenColumn> empty_frame_columns;
  for (const std::string& bytes : reports) {
    const Report report = Report::Decode(bytes);
    if (report.has_only_empty_frames && empty_frame_columns.empty()) {
      empty_frame_columns = report.columns;
    }
    if (report.has_only_empty_frames || report.columns.empty()) continue;
    if (columns.empty()) columns = report.columns;
    const std::vector<size_t> places = PlacesIn(NamesOf(report.columns), NamesOf(columns), hint);
    for (size_t i = 0; i < columns.size(); ++i) columns[i].Merge(report.columns[places[i]]);
  }
  if (columns.empty()) columns = std::move(empty_frame_columns);

  result.metadata.clear();  // It describes the input's columns.
  std::vector<table::ValueStatistics> seen;
  for (const GivenColumn& column : columns) {
    result.columns.push_back({.name = column.name});
    seen.push_back(column.seen);
  }
  // There are no rows, and Parquet needs a column.
  if (columns.empty() && result.format == table::FormatKind::kParquet) {
    seen.emplace_back().AddKind(result.Add(layout.keys.front()).kind);
  }
  return seen;
}

void WriteResult(table::Command& command, std::string_view report, RawGroups& chunks,
                 table::ResultWriter& writer) {
  if (!chunks.NextGroup()) return;
  const std::vector<size_t> places =
      PlacesIn(NamesOf(Report::Decode(report).columns), NamesOf(command.result().columns), "");
  table::CellEncoder& cells = command.cells();
  std::vector<uint8_t> is_of_doubles;
  for (const table::ValueStatistics& seen : cells.seen()) {
    is_of_doubles.push_back(seen.HasKind(table::Value::Kind::kDouble) ? 1 : 0);
  }

  std::vector<table::Value> values(places.size());
  Encoder row;
  for (const RawRecord& chunk : chunks) {
    for (const char* at = chunk.value.data(); at != chunk.value.end();) {
      for (table::Value& value : values) value = table::DeserializeValue(at);
      row.Clear();
      for (size_t column = 0; column < places.size(); ++column) {
        table::Value value = values[places[column]];
        if (is_of_doubles[column] != 0 && value.is_number()) {
          value = WidenToDouble(value, command.result().columns[column].name);
        }
        try {
          cells.Append(column, value, row);
        } catch (const BadRecord& error) {
          throw BadInput(fmt::format("the result's column {}: {}",
                                     QuoteText(command.result().columns[column].name),
                                     error.what()));
        }
      }
      writer.Write(row.bytes());
    }
  }
}

}  // namespace faro::apply
