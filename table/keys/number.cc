#include "table/keys/number.h"

#include <strings.h>
#include <utf8proc.h>

#include <algorithm>
#include <charconv>

namespace faro::table {
namespace {

enum NumberClass : uint8_t { kMinusInfinity = 1, kNegative, kZero, kPositive, kInfinity, kNan };

bool IsDigit(char c) { return c >= '0' && c <= '9'; }

bool ConsumePrefix(std::string_view& text, std::string_view start) {
  if (!text.starts_with(start)) return false;
  text.remove_prefix(start.size());
  return true;
}

std::string_view ConsumeDigits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, IsDigit));
  text.remove_prefix(digits.size());
  return digits;
}

// Consumes any sign, and returns whether it is a minus, in ASCII or as U+2212.
bool ConsumeSign(std::string_view& text) {
  if (text.empty() || IsDigit(text.front())) return false;
  return !ConsumePrefix(text, "+") && (ConsumePrefix(text, "-") || ConsumePrefix(text, "\u2212"));
}

bool ParseNonFinite(std::string_view text, Number& number) {
  const auto equals_ignoring_case = [&](std::string_view literal) {
    return text.size() == literal.size() &&
           strncasecmp(text.data(), literal.data(), literal.size()) == 0;
  };
  number.form = equals_ignoring_case("nan") ? Number::Form::kNan : Number::Form::kInfinite;
  return equals_ignoring_case("nan") || equals_ignoring_case("inf") ||
         equals_ignoring_case("infinity");
}

// Spreadsheets put no-break spaces between a number and its sign.
void SkipSpaces(std::string_view& text) {
  while (ConsumePrefix(text, " ") || ConsumePrefix(text, "\t") || ConsumePrefix(text, "\u00a0") ||
         ConsumePrefix(text, "\u202f")) {
  }
}

// Consumes a percent or currency sign, if there is one, and the spaces around it.
std::string_view ConsumeUnit(std::string_view& text) {
  SkipSpaces(text);
  utf8proc_int32_t code = 0;
  const auto size =
      utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &code);
  if (size <= 0 || (code != '%' && utf8proc_category(code) != UTF8PROC_CATEGORY_SC)) return {};
  const std::string_view unit = text.substr(0, size);
  text.remove_prefix(size);
  SkipSpaces(text);
  return unit;
}

// Removes the parentheses of a negative amount from both ends of `text`.
bool ConsumeParentheses(std::string_view& text) {
  if (!text.starts_with('(') || !text.ends_with(')')) return false;
  text = text.substr(1, text.size() - 2);
  return true;
}

// A minus or an opening parenthesis may precede or follow the unit.
void ConsumeSignAndUnit(std::string_view& text, Number& number) {
  SkipSpaces(text);
  const size_t size = text.size();
  number.negative = ConsumeParentheses(text) || ConsumeSign(text);
  const bool has_sign = text.size() < size;
  if (text.empty() || IsDigit(text.front()) || (has_sign && text.front() == ' ')) return;
  number.unit = ConsumeUnit(text);
  if (!has_sign) number.negative = ConsumeParentheses(text) || ConsumeSign(text);
}

// Consumes a thousands separator that precedes a digit. A space or an apostrophe also matches its
// typographic variants.
bool ConsumeSeparator(std::string_view& text, const std::string& thousands) {
  std::string_view remaining = text;
  const bool has_separator = ConsumePrefix(remaining, thousands) ||
                             (thousands == " " && (ConsumePrefix(remaining, "\u00a0") ||
                                                   ConsumePrefix(remaining, "\u202f") ||
                                                   ConsumePrefix(remaining, "\u2009"))) ||
                             (thousands == "'" && ConsumePrefix(remaining, "\u2019"));
  if (!has_separator || remaining.empty() || !IsDigit(remaining.front())) return false;
  text = remaining;
  return true;
}

// `integer_part` is the first group of digits on entry, and all groups joined on return.
bool ConsumeDigitGroups(std::string_view& text, const std::string& thousands, std::string& joined,
                        std::string_view& integer_part) {
  if (!ConsumeSeparator(text, thousands)) return true;
  if (integer_part.empty() || integer_part.size() > 3 || integer_part.starts_with('0'))
    return false;
  joined = integer_part;
  do {
    const std::string_view group = ConsumeDigits(text);
    if (group.size() != 3) return false;
    joined += group;
  } while (ConsumeSeparator(text, thousands));
  integer_part = joined;
  return true;
}

bool ConsumeExponent(std::string_view& text, int64_t& exponent) {
  if (!ConsumePrefix(text, "e") && !ConsumePrefix(text, "E")) return true;
  const bool is_negative = ConsumeSign(text);
  const std::string_view digits = ConsumeDigits(text);
  if (std::from_chars(digits.begin(), digits.end(), exponent).ec != std::errc() ||
      exponent > INT64_MAX / 2) {
    return false;
  }
  if (is_negative) exponent = -exponent;
  return true;
}

// Encodes 0.DIGITS times ten to the `exponent`, where the digits are `integer_part` and then
// `fraction`, and neither start nor end with a zero. Each byte stores two digits, and a 00 byte
// terminates them.
void EncodeMagnitude(std::string_view integer_part, std::string_view fraction, int64_t exponent,
                     Encoder& out) {
  if (exponent > -120 && exponent < 120) {
    out.AppendBigEndian(static_cast<uint8_t>(128 + exponent));
  } else {
    out.AppendBigEndian<uint8_t>(exponent < 0 ? 0 : 255);
    out.AppendBigEndian(static_cast<uint64_t>(exponent) ^ uint64_t{1} << 63);
  }
  const size_t count = integer_part.size() + fraction.size();
  const auto get_digit = [&](size_t i) {
    if (i < integer_part.size()) return integer_part[i] - '0';
    return i < count ? fraction[i - integer_part.size()] - '0' : 0;
  };
  char* pair = out.Extend((count + 1) / 2 + 1);
  for (size_t i = 0; i < count; i += 2)
    *pair++ = static_cast<char>(1 + 10 * get_digit(i) + get_digit(i + 1));
  *pair = 0;
}

}  // namespace

bool ParseNumber(std::string_view text, const NumberFormat& format, std::string& scratch,
                 Number& number) {
  number = {};
  if (!text.empty() && !IsDigit(text.front())) ConsumeSignAndUnit(text, number);
  number.integer_part = ConsumeDigits(text);
  if (!format.thousands.empty() &&
      !ConsumeDigitGroups(text, format.thousands, scratch, number.integer_part)) {
    return false;
  }
  const bool has_mark = ConsumePrefix(text, {&format.decimal_mark, 1});
  if (has_mark) number.fraction = ConsumeDigits(text);
  if (number.integer_part.empty() && number.fraction.empty()) {
    return !has_mark && number.unit.empty() && ParseNonFinite(text, number);
  }
  while (number.integer_part.starts_with('0')) number.integer_part.remove_prefix(1);
  if (text.empty()) return true;

  if (!ConsumeExponent(text, number.exponent)) return false;
  if (number.unit.empty()) number.unit = ConsumeUnit(text);
  SkipSpaces(text);
  return text.empty();
}

void EncodeNumber(Number number, Encoder& out) {
  if (number.form == Number::Form::kNan) return out.AppendBigEndian<uint8_t>(kNan);
  if (number.form == Number::Form::kInfinite) {
    return out.AppendBigEndian<uint8_t>(number.negative ? kMinusInfinity : kInfinity);
  }
  std::string_view& integer_part = number.integer_part;
  std::string_view& fraction = number.fraction;
  int64_t exponent = number.exponent + std::ssize(integer_part);
  while (integer_part.empty() && ConsumePrefix(fraction, "0")) --exponent;
  while (fraction.ends_with('0')) fraction.remove_suffix(1);
  while (fraction.empty() && integer_part.ends_with('0')) integer_part.remove_suffix(1);

  if (integer_part.empty() && fraction.empty()) return out.AppendBigEndian<uint8_t>(kZero);
  out.AppendBigEndian<uint8_t>(number.negative ? kNegative : kPositive);
  const size_t start = out.size();
  EncodeMagnitude(integer_part, fraction, exponent, out);
  if (number.negative) out.InvertFrom(start);
}

bool EncodeNumber(std::string_view text, const NumberFormat& format, Encoder& out) {
  std::string scratch;
  Number number;
  if (!ParseNumber(text, format, scratch, number)) return false;
  EncodeNumber(number, out);
  return true;
}

}  // namespace faro::table
