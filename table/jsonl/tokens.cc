#include "table/jsonl/tokens.h"

#include <utf8proc.h>

#include <charconv>
#include <cmath>
#include <cstdint>
#include <optional>

namespace faro::table {
namespace {

constexpr std::string_view kEscapeLetters = "\"\\/bfnrt";
constexpr std::string_view kEscapedBytes = "\"\\/\b\f\n\r\t";
constexpr size_t kUnitEscapeSize = 6;

// Each Consume function removes its match from the start of `text`.
bool ConsumeByte(std::string_view& text, char byte) {
  if (!text.starts_with(byte)) return false;
  text.remove_prefix(1);
  return true;
}

bool ConsumeDigits(std::string_view& text) {
  size_t count = 0;
  while (count < text.size() && text[count] >= '0' && text[count] <= '9') ++count;
  text.remove_prefix(count);
  return count > 0;
}

bool IsJsonNumber(std::string_view text) {
  ConsumeByte(text, '-');
  if (!ConsumeByte(text, '0') && !ConsumeDigits(text)) return false;
  if (ConsumeByte(text, '.') && !ConsumeDigits(text)) return false;
  if (ConsumeByte(text, 'e') || ConsumeByte(text, 'E')) {
    if (!ConsumeByte(text, '+')) ConsumeByte(text, '-');
    if (!ConsumeDigits(text)) return false;
  }
  return text.empty();
}

// The UTF-16 code unit of the \uXXXX that `text` starts with.
std::optional<uint16_t> ParseEscapedCodeUnit(std::string_view text) {
  if (text.size() < kUnitEscapeSize || !text.starts_with("\\u")) return std::nullopt;
  uint16_t unit = 0;
  const char* const end = text.data() + kUnitEscapeSize;
  if (std::from_chars(text.data() + 2, end, unit, 16).ptr != end) return std::nullopt;
  return unit;
}

int32_t ConsumeEscapedCodePoint(std::string_view& text) {
  constexpr int32_t kHighSurrogates = 0xd800;
  constexpr int32_t kLowSurrogates = 0xdc00;
  constexpr int32_t kAfterSurrogates = 0xe000;

  const int32_t first = *ParseEscapedCodeUnit(text);
  text.remove_prefix(kUnitEscapeSize);
  if (first < kHighSurrogates || first >= kAfterSurrogates) return first;

  const int32_t second = ParseEscapedCodeUnit(text).value_or(0);
  if (first >= kLowSurrogates || second < kLowSurrogates || second >= kAfterSurrogates) {
    return first;
  }
  text.remove_prefix(kUnitEscapeSize);
  return 0x10000 + ((first - kHighSurrogates) << 10) + (second - kLowSurrogates);
}

}  // namespace

bool IsJsonAtom(std::string_view token) {
  return IsJsonNumber(token) || token == "null" || token == "true" || token == "false" ||
         token == "NaN" || token == "Infinity" || token == "-Infinity";
}

Value ParseJsonAtom(std::string_view token) {
  if (token.front() == 'n') return Value::MakeNull();
  if (token.front() == 't' || token.front() == 'f') return Value::MakeBool(token.front() == 't');
  if (token.front() == 'N') return Value::MakeDouble(NAN);
  if (token.back() == 'y') return Value::MakeDouble(token.front() == '-' ? -INFINITY : INFINITY);

  int64_t integer = 0;
  const auto [end, error] = std::from_chars(token.begin(), token.end(), integer);
  if (end != token.end() || token == "-0") return Value::FromText(Value::Kind::kJsonNumber, token);
  if (error != std::errc()) return Value::FromText(Value::Kind::kDecimal, token);
  return Value::MakeInteger(integer);
}

std::string_view FindBadJsonEscape(std::string_view text) {
  for (size_t offset = text.find('\\'); offset != std::string_view::npos;
       offset = text.find('\\', offset + 2)) {
    const std::string_view escape = text.substr(offset, kUnitEscapeSize);
    if (escape.starts_with("\\u")) {
      if (!ParseEscapedCodeUnit(escape)) return escape;
    } else if (escape.size() < 2 || kEscapeLetters.find(escape[1]) == std::string_view::npos) {
      return escape.substr(0, 2);
    }
  }
  return {};
}

std::string_view UnescapeJson(std::string_view text, char* out) {
  char* end = out;
  for (;;) {
    const size_t literal_size = text.copy(end, text.find('\\'));
    end += literal_size;
    text.remove_prefix(literal_size);
    if (text.empty()) return {out, end};

    if (text[1] == 'u') {
      end += utf8proc_encode_char(ConsumeEscapedCodePoint(text), reinterpret_cast<uint8_t*>(end));
    } else {
      *end++ = kEscapedBytes[kEscapeLetters.find(text[1])];
      text.remove_prefix(2);
    }
  }
}

}  // namespace faro::table
