#include "table/io/input_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "faro/errors.h"
#include "faro/value.h"

namespace faro::table {
namespace {

using ReportedColumn = ValueCodec<std::tuple<std::string, bool, bool, bool, bool, std::string, bool,
                                             std::string, std::string, bool, bool>>;

}  // namespace

void InputReport::Add(const std::string& name, const Column& column) {
  Column& all = columns[name];
  all.is_in_a_record |= column.is_in_a_record;
  all.looks.numbers |= column.looks.numbers;
  all.looks.numbers_in_text |= column.looks.numbers_in_text;
  all.looks.other_text |= column.looks.other_text;
  all.looks.non_ascii_utf8 |= column.looks.non_ascii_utf8;
  if (all.looks.non_utf8_file.empty()) all.looks.non_utf8_file = column.looks.non_utf8_file;
  all.points.Merge(column.points);
  if (all.unit.empty()) all.unit = column.unit;
  if (!column.unit.empty() && column.unit != all.unit) {
    throw BadInput(fmt::format(
        "column {} has numbers with the sign {} and with the sign {}, which cannot be compared",
        QuoteText(name), std::min(all.unit, column.unit), std::max(all.unit, column.unit)));
  }
}

void InputReport::Merge(const InputReport& other) {
  has_rows |= other.has_rows;
  for (const auto& [name, column] : other.columns) Add(name, column);
}

void InputReport::CheckDecimalPoints() const {
  for (const auto& [name, column] : columns) {
    if (!column.points.is_ambiguous()) continue;
    throw BadInput(fmt::format(
        "column {}: {} is ambiguous beside whole numbers below 1000; pass --decimal-comma "
        "--thousands . if its point separates thousands, or --thousands , if it is a decimal point",
        QuoteText(name), QuoteText(column.points.example)));
  }
}

void InputReport::Encode(Encoder& out) const {
  ValueCodec<bool>::Encode(has_rows, out);
  ValueCodec<uint32_t>::Encode(columns.size(), out);
  for (const auto& [name, column] : columns) {
    const Looks& looks = column.looks;
    ReportedColumn::Encode(
        {name, column.is_in_a_record, looks.numbers, looks.numbers_in_text, looks.other_text,
         column.unit, looks.non_ascii_utf8, looks.non_utf8_file, column.points.example,
         column.points.has_small_integer, column.points.has_counterexample},
        out);
  }
}

InputReport InputReport::Decode(Decoder& in) {
  InputReport report{.has_rows = ValueCodec<bool>::Decode(in)};
  for (uint32_t count = ValueCodec<uint32_t>::Decode(in); count > 0; --count) {
    std::string name;
    Column column;
    Looks& looks = column.looks;
    std::tie(name, column.is_in_a_record, looks.numbers, looks.numbers_in_text, looks.other_text,
             column.unit, looks.non_ascii_utf8, looks.non_utf8_file, column.points.example,
             column.points.has_small_integer, column.points.has_counterexample) =
        ReportedColumn::Decode(in);
    report.columns[name] = column;
  }
  return report;
}

}  // namespace faro::table
