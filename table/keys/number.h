#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "faro/codec.h"

namespace faro::table {

struct NumberFormat {
  char decimal_mark = '.';
  std::string thousands;  // The separator allowed between groups of three digits.
};

// A parsed number: `integer_part`.`fraction` times ten to the power of `exponent`.
struct Number {
  enum class Form { kFinite, kInfinite, kNan };

  Form form = Form::kFinite;
  bool negative = false;
  std::string_view integer_part;  // Without leading zeros, so empty below 1.
  std::string_view fraction;
  int64_t exponent = 0;
  std::string_view unit;  // A percent or currency sign, if it has one.
};

// Returns false if `text` is not a number. The views in `number` point into `text` or `scratch`.
bool ParseNumber(std::string_view text, const NumberFormat& format, std::string& scratch,
                 Number& number);

// Appends bytes that sort in numeric order, exactly and at any length: -inf, finite numbers, inf,
// NaN. The first byte is never 00 or FF.
void EncodeNumber(Number number, Encoder& out);
// Parses and encodes `text`. Returns false, and appends nothing, if `text` is not a number.
bool EncodeNumber(std::string_view text, const NumberFormat& format, Encoder& out);

}  // namespace faro::table
