#include "table/io/cells.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "common/base/bytes.h"
#include "common/base/text.h"
#include "faro/errors.h"
#include "table/serialized_value.h"
#include "table/value_text.h"

namespace faro::table {
namespace {

using Block = uint8_t __attribute__((vector_size(16)));

// Whether text of at least a block has a control character, a quote or the delimiter.
bool MayHaveSpecialByte(std::string_view text, uint8_t delimiter) {
  const auto marks_at = [&](size_t at) {
    const auto block = LoadUnaligned<Block>(text.data() + at);
    return (block < ' ') | (block == '"') | (block == delimiter);
  };
  const size_t last = text.size() - sizeof(Block);
  auto marks = marks_at(last);
  for (size_t at = 0; at < last; at += sizeof(Block)) marks |= marks_at(at);
  return std::bit_cast<__uint128_t>(marks) != 0;
}

[[gnu::noinline]] void AppendInQuotes(std::string_view text, Encoder& row) {
  row.Append("\"");
  for (const char byte : text) {
    if (byte == '"') row.Append("\"");
    *row.Extend(1) = byte;
  }
  row.Append("\"");
}

}  // namespace

CellEncoder::CellEncoder(const Result& result) : result_(result), seen_(result.columns.size()) {
  for (const char byte : {result.delimiter, '\n', '\r'}) {
    is_special_[static_cast<uint8_t>(byte)] = true;
  }
  is_special_['"'] = result.has_quotes;
  if (result.delimiter == ' ') is_special_['\t'] = true;

  for (size_t i = 0; i < result.columns.size(); ++i) {
    seen_[i].AddKind(result.columns[i].kind);
    if (result.format != FormatKind::kJsonLines) continue;
    Encoder name;
    AppendJsonString(result.columns[i].name, name);
    member_starts_.push_back("," + std::string(name.bytes()) + ":");
  }
}

inline bool CellEncoder::NeedsQuotes(std::string_view text) const {
  // Readers drop a blank line, and spaces around a field.
  if (text.empty()) {
    return result_.has_quotes && (result_.columns.size() == 1 || result_.delimiter == ' ');
  }
  bool needs_quotes = text.front() == ' ' || text.back() == ' ';
  if (text.size() >= sizeof(Block) && !MayHaveSpecialByte(text, result_.delimiter)) {
    return needs_quotes;
  }
  for (const char byte : text) needs_quotes |= is_special_[static_cast<uint8_t>(byte)];
  return needs_quotes;
}

std::string_view CellEncoder::FormatCsvValue(const Value& value) {
  const std::string_view text = FormatValue(value, scratch_);
  if (result_.decimal_mark == '.' || !value.is_number()) return text;
  scratch_ = std::string(text);
  std::ranges::replace(scratch_, '.', result_.decimal_mark);
  return scratch_;
}

// The cell ends in the delimiter, or in the last column in a line feed.
void CellEncoder::AppendCsv(size_t column, const Value& value, Encoder& row) {
  const std::string_view text =
      value.kind == Value::Kind::kText ? value.text : FormatCsvValue(value);
  const char end = column + 1 == result_.columns.size() ? '\n' : result_.delimiter;
  if (NeedsQuotes(text)) {
    AppendInQuotes(text, row);
    *row.Extend(1) = end;
  } else {
    *internal::CopyBytes(row.Extend(text.size() + 1), text) = end;
  }
}

// The cell starts with a comma, which the writer drops from a row's first.
void CellEncoder::AppendMember(size_t column, const Value& value, Encoder& row) const {
  if (value.kind == Value::Kind::kMissing) return;
  const bool is_binary = value.kind == Value::Kind::kFloat || value.kind == Value::Kind::kDouble;
  if (is_binary && !std::isfinite(value.real)) {
    throw BadRecord(
        fmt::format("JSON has no number {0}; choose another --output-format, or read it as null "
                    "with --null={0}",
                    std::isnan(value.real) ? NAN : value.real));
  }
  row.Append(member_starts_[column]);
  AppendJson(value, row);
}

void CellEncoder::AppendPacked(size_t column, const Value& value, Encoder& row) {
  if (value.kind == Value::Kind::kText && !IsUtf8(value.text)) {
    throw BadRecord(QuoteText(value.text) +
                    " is not UTF-8, which Parquet needs; convert the file with iconv");
  }
  if (value.kind != Value::Kind::kRaw) seen_[column].Add(value);
  SerializeValue(value, row);
}

std::string CsvHeaderOf(const Result& result) {
  if (!result.has_header) return "";
  CellEncoder cells(result);
  Encoder header;
  for (size_t i = 0; i < result.columns.size(); ++i) {
    cells.Append(i, Value::MakeText(result.columns[i].name), header);
  }
  return std::string(header.bytes());
}

}  // namespace faro::table
