#include "jobs/streaming/java.h"

#include <fmt/core.h>
#include <utf8proc.h>

#include <array>
#include <charconv>
#include <cmath>

namespace faro::streaming {
namespace {

constexpr int32_t kReplacement = 0xfffd;

int32_t ConsumeCodePoint(std::string_view& text) {
  int32_t code = 0;
  const auto size =
      utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &code);
  if (size > 0) {
    text.remove_prefix(size);
    return code;
  }
  const auto get_byte = [&](size_t i) {
    return i < text.size() ? static_cast<uint8_t>(text[i]) : 0;
  };
  const int lead = get_byte(0);
  size_t invalid_size = 1;
  if (lead >= 0xe0 && lead <= 0xf4 &&
      get_byte(1) >= (lead == 0xe0   ? 0xa0
                      : lead == 0xf0 ? 0x90
                                     : 0x80) &&
      get_byte(1) <= (lead == 0xf4 ? 0x8f : 0xbf)) {
    invalid_size = (get_byte(2) & 0xc0) == 0x80 ? 3 : 2;
  }
  text.remove_prefix(invalid_size);
  return kReplacement;
}

}  // namespace

std::string RepairUtf8(std::string_view text) {
  std::string repaired;
  while (!text.empty()) {
    const char* const start = text.data();
    repaired +=
        ConsumeCodePoint(text) == kReplacement ? "\ufffd" : std::string_view(start, text.data());
  }
  return repaired;
}

std::u16string ToUtf16(std::string_view text) {
  std::u16string units;
  while (!text.empty()) {
    const int32_t code = ConsumeCodePoint(text);
    if (code > 0xffff) units += static_cast<char16_t>(0xd800 + ((code - 0x10000) >> 10));
    units += static_cast<char16_t>(code > 0xffff ? 0xdc00 + (code & 0x3ff) : code);
  }
  return units;
}

std::string FormatJavaDouble(double value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "Infinity" : "-Infinity";
  const bool is_fixed_notation = value == 0 || (std::abs(value) >= 1e-3 && std::abs(value) < 1e7);
  std::array<char, 40> buffer;
  const std::string text(
      buffer.data(),
      std::to_chars(buffer.begin(), buffer.end(), value,
                    is_fixed_notation ? std::chars_format::fixed : std::chars_format::scientific)
          .ptr);
  const size_t exponent_index = text.find('e');
  const std::string digits =
      text.substr(0, exponent_index) + (text.find('.') == std::string::npos ? ".0" : "");
  return is_fixed_notation
             ? digits
             : fmt::format("{}E{}", digits, std::stoi(text.substr(exponent_index + 1)));
}

}  // namespace faro::streaming
