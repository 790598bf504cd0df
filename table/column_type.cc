#include "table/column_type.h"

#include <algorithm>

namespace faro::table {

void ValueStatistics::Add(const Value& value) {
  AddKind(value.kind);
  if (value.kind == Value::Kind::kDecimal) {
    if (const size_t point = value.text.find('.'); point != std::string_view::npos) {
      fraction_digits_ = std::max<size_t>(fraction_digits_, value.text.size() - point - 1);
    }
  } else if (value.nanoseconds % 1000 != 0) {
    has_nanoseconds_ = 1;
  }
}

void ValueStatistics::Merge(const ValueStatistics& other) {
  kinds_ |= other.kinds_;
  fraction_digits_ = std::max(fraction_digits_, other.fraction_digits_);
  has_nanoseconds_ |= other.has_nanoseconds_;
}

bool ValueStatistics::HasOnlyKinds(std::initializer_list<Value::Kind> kinds) const {
  ValueStatistics allowed;
  allowed.AddKind(Value::Kind::kMissing);
  allowed.AddKind(Value::Kind::kNull);
  for (const Value::Kind kind : kinds) allowed.AddKind(kind);
  return (kinds_ & ~allowed.kinds_) == 0;
}

ColumnType ValueStatistics::InferType() const {
  using enum Value::Kind;
  for (const Value::Kind kind : {kText, kBytes, kBool, kInteger, kFloat, kDate}) {
    if (HasOnlyKinds({kind})) return {.kind = kind};
  }
  if (HasOnlyKinds({kInteger, kDecimal})) {
    return {.kind = kDecimal, .scale = std::min(fraction_digits_, ColumnType::kMaxDigits)};
  }
  if (HasOnlyKinds({kInteger, kDecimal, kJsonNumber, kFloat, kDouble})) return {.kind = kDouble};
  if (HasOnlyKinds({kDate, kTime, kLocalTime})) {
    return {.kind = HasKind(kTime) ? kTime : kLocalTime, .has_nanoseconds = has_nanoseconds_ != 0};
  }
  return {.kind = HasKind(kNested) ? kNested : kText};
}

}  // namespace faro::table
