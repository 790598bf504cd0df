#include "sdk/tables/result_sink.h"

#include <fmt/core.h>

namespace faro::internal {
namespace {

table::Timestamp InstantOfDays(int64_t days) {
  int64_t seconds = 0;
  if (__builtin_mul_overflow(days, std::chrono::days::period::num, &seconds)) {
    throw BadRecord("the date is beyond any calendar");
  }
  return {.seconds = seconds};
}

table::Timestamp InstantOfTicks(int64_t ticks, int64_t per_second) {
  int64_t seconds = ticks / per_second;
  int64_t rest = ticks % per_second;
  if (rest < 0) {
    --seconds;
    rest += per_second;
  }
  return {seconds, static_cast<uint32_t>(rest * (std::nano::den / per_second))};
}

}  // namespace

table::Value::Kind ResultKindOf(const ScalarType& type) {
  using Kind = table::Value::Kind;
  switch (type.kind) {
    case ScalarType::Kind::kText:
      return Kind::kText;
    case ScalarType::Kind::kBool:
      return Kind::kBool;
    case ScalarType::Kind::kInteger:
      return Kind::kInteger;
    case ScalarType::Kind::kUnsigned64:
      return Kind::kDecimal;  // The result's integers are signed.
    case ScalarType::Kind::kFloat:
      return Kind::kFloat;
    case ScalarType::Kind::kDouble:
      return Kind::kDouble;
    case ScalarType::Kind::kDate:
      return Kind::kDate;
    case ScalarType::Kind::kTime:
      return Kind::kTime;
  }
  return Kind::kText;
}

void ResultSink::Write(std::span<const Scalar> row) {
  row_.Clear();
  for (size_t column = 0; column < row.size(); ++column) {
    try {
      cells_.Append(column, ValueOf(row[column], columns_[column].type), row_);
    } catch (const BadRecord& error) {
      throw BadRecord(fmt::format("column {}: {}", QuoteText(columns_[column].name), error.what()));
    }
  }
  writer_.Write(row_.bytes());
}

table::Value ResultSink::ValueOf(const Scalar& cell, const ScalarType& type) {
  using enum ScalarType::Kind;
  using table::Value;
  if (cell.is_null) return Value::MakeNull();
  const Value::Kind kind = ResultKindOf(type);
  switch (type.kind) {
    case kText:
      return Value::MakeText(cell.text);
    case kBool:
    case kInteger:
      return {.kind = kind, .integer = cell.integer};
    case kUnsigned64:
      digits_ = std::to_string(static_cast<uint64_t>(cell.integer));
      return Value::FromText(kind, digits_);
    case kFloat:
    case kDouble:
      return {.kind = kind, .real = cell.real};
    case kDate:
      return Value::FromTimestamp(kind, InstantOfDays(cell.integer));
    case kTime:
      return Value::FromTimestamp(kind, InstantOfTicks(cell.integer, type.ticks_per_second));
  }
  return Value::MakeNull();
}

}  // namespace faro::internal
