#pragma once

// Infers an output column's type from its values, for formats that require one type per column.

#include <cstdint>
#include <initializer_list>

#include "table/value.h"

namespace faro::table {

struct ColumnType {
  static constexpr uint32_t kMaxDigits = 38;

  // Besides nulls and values of its own kind, a column accepts these values:
  //   kText       any, formatted by FormatValue
  //   kNested     any, formatted by AppendJson
  //   kDouble     any number
  //   kDecimal    kInteger
  //   kLocalTime  kDate
  //   kTime       any time
  // `kind` is never kMissing, kNull, kJsonNumber or kRaw.
  Value::Kind kind = Value::Kind::kText;
  uint32_t scale = 0;            // For a decimal, whose precision is kMaxDigits.
  bool has_nanoseconds = false;  // For a time; if false, its unit is microseconds.
};

// Summarizes a column's values. The class is trivially copyable, so tasks can exchange it as bytes.
class ValueStatistics {
 public:
  void Add(const Value& value);
  // Records `kind` for a column that is declared with it, even if all its values are null.
  void AddKind(Value::Kind kind) { kinds_ |= 1U << static_cast<int>(kind); }
  void Merge(const ValueStatistics& other);

  bool HasKind(Value::Kind kind) const { return (kinds_ >> static_cast<int>(kind) & 1) != 0; }
  // Integers widen to decimals, decimals to doubles, and dates to times. Any other mixture is text,
  // or JSON if some value is nested.
  ColumnType InferType() const;

 private:
  // Whether every non-null value has one of `kinds`.
  bool HasOnlyKinds(std::initializer_list<Value::Kind> kinds) const;

  uint32_t kinds_ = 0;            // One bit per Value::Kind.
  uint32_t fraction_digits_ = 0;  // The maximum over all decimals.
  uint32_t has_nanoseconds_ = 0;
};

}  // namespace faro::table
