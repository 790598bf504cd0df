#pragma once

#include <compare>
#include <cstdint>
#include <string_view>

namespace faro::table {

// The time since the Unix epoch, in UTC.
struct Timestamp {
  int64_t seconds = 0;
  uint32_t nanoseconds = 0;

  auto operator<=>(const Timestamp&) const = default;
};

// A non-owning view of one column's value in a row, for any format.
struct Value {
  enum class Kind : uint8_t {
    kMissing,  // The row lacks the column.
    kNull,
    kText,        // `text`, which need not be UTF-8.
    kBytes,       // `text`, which the file does not declare to be text.
    kBool,        // `integer` is 0 or 1.
    kInteger,     // `integer`.
    kDecimal,     // `text`, as -?(0|[1-9][0-9]*)(\.[0-9]+)?
    kJsonNumber,  // `text`, in JSON's grammar. It is ordered and summed exactly, and is otherwise a
                  // double.
    kFloat,       // `real`, which is exactly representable as a float.
    kDouble,      // `real`.
    kDate,        // timestamp(), which is at midnight.
    kTime,        // timestamp(). A non-empty `text` is its output form.
    kLocalTime,   // timestamp() of a time without a zone, interpreted as UTC.
    kNested,      // `text` is an array or object, as compact JSON.
    kRaw,         // `text` is in the file format's encoding, for a writer of that format.
  };

  static Value MakeNull() { return {.kind = Kind::kNull}; }
  static Value MakeText(std::string_view text) { return FromText(Kind::kText, text); }
  static Value FromText(Kind kind, std::string_view text) { return {.kind = kind, .text = text}; }
  static Value MakeBool(bool is_true) { return {.kind = Kind::kBool, .integer = is_true ? 1 : 0}; }
  static Value MakeInteger(int64_t integer) { return {.kind = Kind::kInteger, .integer = integer}; }
  static Value MakeDouble(double real) { return {.kind = Kind::kDouble, .real = real}; }
  static Value FromTimestamp(Kind kind, Timestamp time) {
    return {.kind = kind, .nanoseconds = time.nanoseconds, .integer = time.seconds};
  }

  bool is_null() const { return kind <= Kind::kNull; }
  // Whether the value is null, missing, or zero-length text.
  bool is_empty() const { return is_null() || (kind <= Kind::kBytes && text.empty()); }
  bool is_number() const { return kind >= Kind::kInteger && kind <= Kind::kDouble; }
  bool is_time() const { return kind >= Kind::kDate && kind <= Kind::kLocalTime; }
  Timestamp timestamp() const { return {integer, nanoseconds}; }

  Kind kind = Kind::kMissing;
  uint32_t nanoseconds = 0;
  union {
    int64_t integer = 0;
    double real;
  };
  std::string_view text;
};

}  // namespace faro::table
