#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "table/keys/number.h"
#include "table/keys/spec.h"
#include "table/value.h"

namespace faro::table {

// The text formats of numbers and times.
struct ValueFormats {
  NumberFormat number;
  std::vector<std::string> times;  // The accepted time formats. If empty, ISO 8601.
  // Whether a point may be a thousands separator, although no option specifies one.
  bool may_have_thousands_points = false;
};

// The evidence in a column's numbers on whether its points separate thousands.
struct PointEvidence {
  void Add(const Number& number, std::string_view text);
  void Merge(const PointEvidence& other);
  bool is_ambiguous() const { return !example.empty() && has_small_integer && !has_counterexample; }

  std::string example;              // The first ambiguous value, such as 1.250.
  bool has_small_integer = false;   // Such as 980.
  bool has_counterexample = false;  // Such as 0.980, 1.5 or 1250.
};

// Casts one column's values to a type. Each result is valid until the next call.
class Caster {
 public:
  Caster(KeySpec::Type type, ValueFormats formats);

  // Each method returns false if `value` is not of the type. Cast yields kText for the text types;
  // kDecimal for a number, unless it has an exponent or is a double; and kTime or kDate, with its
  // text, for a truncated time.
  bool Cast(const Value& value, Value& cast);
  // These two methods require a non-empty `value`. `timestamp` is truncated to the type's unit, if
  // it has one.
  bool ReadNumber(const Value& value, Number& number);
  bool ReadTimestamp(const Value& value, Timestamp& timestamp);

  // Whether `value` is text that the type `number` would accept.
  bool IsNumericText(const Value& value);

  // Returns a message that states why `value` was rejected, and which option would accept it.
  std::string FormatCastError(const Value& value) const;

  // The first two distinct percent or currency signs in the numbers read so far.
  const std::vector<std::string>& units() const { return units_; }
  const PointEvidence& point_evidence() const { return point_evidence_; }

 private:
  bool CastToNumber(const Value& value, Value& cast);
  bool CastToInteger(const Value& value, Value& cast);
  bool CastToBool(const Value& value, Value& cast);
  bool CastToTime(const Value& value, Value& cast);
  bool ReadBareYear(std::string_view text, Timestamp& timestamp) const;
  // Returns nullopt if no format matches `text`, or if two formats yield different timestamps.
  std::optional<Timestamp> ParseTimestamp(std::string_view text) const;
  std::string FormatTimeCastError(std::string_view text) const;

  KeySpec::Type type_;
  ValueFormats formats_;
  std::vector<std::string> units_;
  PointEvidence point_evidence_;
  std::string text_;    // The formatted text of a non-text value.
  std::string joined_;  // Digits without their separators.
  std::string formatted_;
};

// Returns the kind of value that a cast to `type` normally yields.
Value::Kind GetValueKind(KeySpec::Type type);

}  // namespace faro::table
