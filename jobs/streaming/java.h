#pragma once

// Text decoding and number formatting that match Java's.

#include <string>
#include <string_view>

namespace faro::streaming {

// Replaces each incomplete UTF-8 sequence in `text`, and each byte that cannot start a sequence,
// with U+FFFD.
std::string RepairUtf8(std::string_view text);
std::u16string ToUtf16(std::string_view text);

// Formats `value` like Java's Double.toString: 5.0, 1.75, 1.25E7.
std::string FormatJavaDouble(double value);

}  // namespace faro::streaming
