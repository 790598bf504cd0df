#include "table/value_text.h"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <ctime>
#include <iterator>

#include "common/base/text.h"
#include "faro/errors.h"

namespace faro::table {
namespace {

void FormatReal(auto real, std::string& text) {
  std::array<char, 64> digits{};
  const bool uses_fixed_notation = real == 0 || (std::abs(real) >= 1e-4 && std::abs(real) < 1e16);
  const auto form = uses_fixed_notation ? std::chars_format::fixed : std::chars_format::scientific;
  text.assign(digits.data(), std::to_chars(digits.begin(), digits.end(), real, form).ptr);
  if (std::isnan(real)) text = "nan";
  if (uses_fixed_notation && text.find('.') == std::string::npos) text += ".0";
}

void AppendPadded(int64_t number, size_t width, std::string& text) {
  std::array<char, 24> digits{};
  const std::string_view formatted(
      digits.data(), std::to_chars(digits.begin(), digits.end(), std::abs(number)).ptr);
  if (number < 0) text += '-';
  if (formatted.size() < width) text.append(width - formatted.size(), '0');
  text += formatted;
}

void FormatIsoTime(const Value& time, std::string& text) {
  const std::time_t seconds = time.integer;
  std::tm parts{};
  if (gmtime_r(&seconds, &parts) == nullptr) {
    throw BadRecord(fmt::format("the timestamp {} is outside the calendar's range", time.integer));
  }
  const auto append_field = [&](char separator, int number) {
    text += separator;
    AppendPadded(number, 2, text);
  };
  text.clear();
  AppendPadded(int64_t{1900} + parts.tm_year, 4, text);
  append_field('-', 1 + parts.tm_mon);
  append_field('-', parts.tm_mday);
  if (time.kind == Value::Kind::kDate) return;

  append_field('T', parts.tm_hour);
  append_field(':', parts.tm_min);
  append_field(':', parts.tm_sec);
  if (time.nanoseconds != 0) {
    text += '.';
    AppendPadded(time.nanoseconds, 9, text);
    while (text.ends_with("000")) text.resize(text.size() - 3);
  }
  if (time.kind == Value::Kind::kTime) text += 'Z';
}

void AppendJsonEscape(char byte, Encoder& out) {
  switch (byte) {
    case '"':
      return out.Append("\\\"");
    case '\\':
      return out.Append("\\\\");
    case '\n':
      return out.Append("\\n");
    case '\r':
      return out.Append("\\r");
    case '\t':
      return out.Append("\\t");
    default:
      return out.Append(fmt::format("\\u{:04x}", static_cast<int>(byte)));
  }
}

void AppendEscaped(std::string_view text, Encoder& out) {
  size_t written = 0;
  for (size_t offset = 0; offset < text.size(); ++offset) {
    if (static_cast<uint8_t>(text[offset]) >= 0x20 && text[offset] != '"' && text[offset] != '\\')
      continue;
    out.Append(text.substr(written, offset - written));
    AppendJsonEscape(text[offset], out);
    written = offset + 1;
  }
  out.Append(text.substr(written));
}

// Returns the offset of the first three-byte encoding of a surrogate (WTF-8), or npos.
size_t FindSurrogate(std::string_view text) {
  for (size_t offset = text.find('\xed');
       offset != std::string_view::npos && offset + 2 < text.size();
       offset = text.find('\xed', offset + 1)) {
    if ((text[offset + 1] & 0xe0) == 0xa0 && (text[offset + 2] & 0xc0) == 0x80) return offset;
  }
  return std::string_view::npos;
}

}  // namespace

std::string_view FormatValue(const Value& value, std::string& scratch) {
  using enum Value::Kind;
  switch (value.kind) {
    case kBool:
      return value.integer != 0 ? "true" : "false";
    case kInteger:
      scratch.resize(24);
      return {scratch.data(), std::to_chars(scratch.data(), &scratch.back(), value.integer).ptr};
    case kFloat:
      FormatReal(static_cast<float>(value.real), scratch);
      return scratch;
    case kDouble:
      FormatReal(value.real, scratch);
      return scratch;
    case kDate:
    case kTime:
    case kLocalTime:
      if (!value.text.empty()) return value.text;
      FormatIsoTime(value, scratch);
      return scratch;
    default:
      return value.text;
  }
}

void AppendJsonString(std::string_view text, Encoder& out) {
  out.Append("\"");
  for (std::string_view remaining = text; !remaining.empty();) {
    const std::string_view unicode = remaining.substr(0, FindSurrogate(remaining));
    if (!IsUtf8(unicode)) {
      throw BadRecord(QuoteText(text) +
                      " is not UTF-8, which JSON needs; convert the file with iconv");
    }
    AppendEscaped(unicode, out);
    remaining.remove_prefix(unicode.size());
    if (remaining.empty()) break;
    out.Append(
        fmt::format("\\u{:04x}", 0xd000 | (remaining[1] & 0x3f) << 6 | (remaining[2] & 0x3f)));
    remaining.remove_prefix(3);
  }
  out.Append("\"");
}

void AppendJson(const Value& value, Encoder& out) {
  using enum Value::Kind;
  const bool is_real = value.kind == kFloat || value.kind == kDouble;
  if (value.is_null() || (is_real && !std::isfinite(value.real))) return out.Append("null");
  std::string scratch;
  const std::string_view text = FormatValue(value, scratch);
  if (value.kind == kBytes && !IsUtf8(text)) {
    AppendJsonString(EscapeForTerminal(text), out);
  } else if (value.kind == kText || value.kind == kBytes || value.is_time()) {
    AppendJsonString(text, out);
  } else {
    out.Append(text);
  }
}

double GetValueAsDouble(const Value& number) {
  using enum Value::Kind;
  if (number.kind == kInteger) return static_cast<double>(number.integer);
  if (number.kind == kFloat || number.kind == kDouble) return number.real;
  double real = 0;
  if (std::from_chars(number.text.begin(), number.text.end(), real).ec == std::errc()) return real;
  return std::strtod(std::string(number.text).c_str(), nullptr);  // Returns 0 or infinity.
}

}  // namespace faro::table
