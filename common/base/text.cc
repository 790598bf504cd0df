#include "common/base/text.h"

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdlib>

#include "common/base/bytes.h"

namespace faro {
namespace {

std::string EscapeText(std::string_view text, std::string_view allowed_controls) {
  std::string escaped;
  while (!text.empty()) {
    utf8proc_int32_t code = 0;
    const auto size = utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()),
                                       static_cast<utf8proc_ssize_t>(text.size()), &code);
    const bool is_printable = size > 0 && (utf8proc_category(code) != UTF8PROC_CATEGORY_CC ||
                                           allowed_controls.contains(text.front()));
    if (is_printable) {
      escaped += text.substr(0, size);
    } else {
      escaped += fmt::format("\\x{:02x}", static_cast<uint8_t>(text.front()));
    }
    text.remove_prefix(is_printable ? size : 1);
  }
  return escaped;
}

// Transposing two adjacent characters counts as one edit, and a difference in case as none.
size_t ComputeEditDistance(std::string_view a, std::string_view b) {
  std::vector edits(a.size() + 1, std::vector<size_t>(b.size() + 1));
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      size_t& distance = edits[i][j] = i + j;
      if (i == 0 || j == 0) continue;
      const bool differs = (a[i - 1] | ' ') != (b[j - 1] | ' ');
      distance =
          std::min({edits[i - 1][j] + 1, edits[i][j - 1] + 1, edits[i - 1][j - 1] + differs});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        distance = std::min(distance, edits[i - 2][j - 2] + 1);
    }
  }
  return edits.back().back();
}

}  // namespace

std::string EscapeForTerminal(std::string_view text) { return EscapeText(text, "\t\n"); }

std::string EscapeToSingleLine(std::string_view text) { return EscapeText(text, ""); }

std::string QuoteText(std::string_view text) {
  constexpr size_t kMaxQuotedBytes = 100;
  return fmt::format("\"{}\"{}", EscapeText(text.substr(0, kMaxQuotedBytes), "\t"),
                     text.size() > kMaxQuotedBytes ? "..." : "");
}

std::string TruncateText(std::string_view text, size_t max_size) {
  return fmt::format("{}{}", text.substr(0, max_size), text.size() > max_size ? "..." : "");
}

std::string_view TrimWhitespace(std::string_view text) {
  constexpr std::string_view kSpace = " \t\n\v\f\r";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

bool IsAscii(std::string_view text) {
  uint64_t bits = 0;
  for (; text.size() >= sizeof bits; text.remove_prefix(sizeof bits))
    bits |= LoadUnaligned<uint64_t>(text.data());
  for (const char byte : text) bits |= static_cast<uint8_t>(byte);
  return (bits & 0x8080808080808080) == 0;
}

bool IsUtf8(std::string_view text) {
  if (IsAscii(text)) return true;
  while (!text.empty()) {
    utf8proc_int32_t code = 0;
    const auto size =
        utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &code);
    if (size < 0) return false;
    text.remove_prefix(size);
  }
  return true;
}

bool FoldCase(std::string_view text, std::string& folded) {
  if (IsAscii(text)) {
    folded = text;
    for (char& c : folded) c = static_cast<char>(c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c);
    return true;
  }
  constexpr auto kOptions = static_cast<utf8proc_option_t>(
      UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE);
  utf8proc_uint8_t* result = nullptr;
  const auto size = utf8proc_map(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text),
                                 &result, kOptions);
  if (size >= 0) folded.assign(result, result + size);
  std::free(result);
  return size >= 0;
}

std::string FormatSuggestion(std::string_view word, const std::vector<std::string>& candidates) {
  std::string_view nearest;
  size_t min_distance = 1 + std::clamp<size_t>(word.size() / 3, 1, 3);
  for (const std::string& candidate : candidates) {
    const bool is_prefix = word.size() >= 4 && candidate.starts_with(word);
    if (const size_t edits = is_prefix ? 1 : ComputeEditDistance(word.substr(0, 100), candidate);
        edits < min_distance) {
      min_distance = edits;
      nearest = candidate;
    }
  }
  return nearest.empty() ? "" : fmt::format(" (did you mean {}?)", nearest);
}

std::string FormatSize(uint64_t bytes) {
  constexpr std::array kUnits = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  if (bytes < 1024) return fmt::format("{} B", bytes);
  const int exponent = (std::bit_width(bytes) - 1) / 10;
  return fmt::format("{:.1f} {}", std::ldexp(bytes, -10 * exponent), kUnits.at(exponent - 1));
}

std::string FormatQuantity(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace faro
