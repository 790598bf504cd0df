#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>

#include "faro/errors.h"
#include "faro/internal/blanks.h"
#include "faro/internal/digits.h"
#include "faro/stream.h"

namespace faro {

// The types that a field can be parsed as. Numbers may have a sign and leading zeros.
template <class T>
concept FieldType = (std::integral<T> && !std::same_as<T, bool> && !std::same_as<T, char>) ||
                    std::same_as<T, double> || std::same_as<T, float> ||
                    std::same_as<T, std::string_view> || std::same_as<T, std::string>;

// Splits a line on runs of blanks (space, tab, form feed), or at each `delimiter`. Quotes do not
// escape a delimiter. Blanks and quotes around a number are ignored.
class Fields : public Stream<Fields, const std::string_view, true> {
 public:
  explicit Fields(std::string_view line, std::optional<char> delimiter = {})
      : begin_(line.data()),
        next_(begin_),
        end_(begin_ + line.size()),
        delimited_(delimiter.has_value()),
        delimiter_(delimiter.value_or(0)) {
    if (!delimited_) SkipBlanks();
    has_next_ = next_ != end_;
  }

  // Whether no fields remain. An empty line has no fields.
  bool empty() const { return !has_next_; }

  // Parses the next field. Throws BadRecord if it is missing or is not a valid T.
  template <FieldType T>
  T Next() {
    T value{};
    if (TryNext(value)) return value;
    if constexpr (std::integral<T>) {
      ThrowIntegerError(std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
    } else {
      ThrowParseError("a number");
    }
  }

  // Returns `fallback` if no field remains. Throws BadRecord if the next field is not a valid T.
  template <FieldType T>
  T NextOr(T fallback) {
    return has_next_ ? Next<T>() : fallback;
  }

  // Consumes the next field into `value` and returns true, only if it exists and is a valid T.
  template <FieldType T>
  [[gnu::always_inline]] bool TryNext(T& value) {
    if (!has_next_) return false;
    if constexpr (std::is_arithmetic_v<T>) {
      return TryParseNumber(value) || TryParseQuotedNumber(value);
    } else {
      Advance();
      value = current_;
      return true;
    }
  }

  // Throws BadRecord if a field remains.
  void ExpectEnd() const;

  [[gnu::always_inline]] bool Advance() {
    if (!has_next_) return false;
    current_ = Peek();
    return EndFieldAt(next_ + current_.size());
  }
  const std::string_view& current() const { return current_; }

 private:
  void SkipBlanks() { next_ = FindNonBlank(next_); }
  const char* FindNonBlank(const char* at) const {
    while (at != end_ && internal::IsBlank(*at) && *at != delimiter_) ++at;
    return at;
  }

  [[gnu::always_inline]] std::string_view Peek() const {
    const std::string_view rest(next_, end_);
    if (delimited_) return rest.substr(0, rest.find(delimiter_));
    return {next_, internal::FindBlank(begin_, next_, end_)};
  }

  // Advances to the next field if the current one ends at `at`, ignoring trailing blanks.
  bool EndFieldAt(const char* at) {
    const char* const after = FindNonBlank(at);
    has_next_ = after != end_;
    if (has_next_ && (delimited_ ? *after != delimiter_ : after == at)) return false;
    next_ = after + (has_next_ && delimited_);
    return true;
  }

  template <class T>
  [[gnu::always_inline]] bool TryParseQuotedNumber(T& value) {
    const std::string_view field = Peek();
    const std::optional<T> number = ParseQuotedNumber<T>(field);
    value = number.value_or(value);
    return number && EndFieldAt(next_ + field.size());
  }

  // Static, so that the fast path can keep the members in registers.
  template <class T>
  [[gnu::cold]] static std::optional<T> ParseQuotedNumber(std::string_view field) {
    Fields inner(StripQuotes(field));
    T value{};
    return !inner.empty() && inner.TryParseNumber(value) && inner.empty() ? std::optional(value)
                                                                          : std::nullopt;
  }

  template <std::integral T>
  [[gnu::always_inline]] bool TryParseNumber(T& value) {
    const char* at = delimited_ ? FindNonBlank(next_) : next_;
    if (at == end_) return false;
    const uint64_t negative = *at == '-';
    at += negative | (*at == '+');
    uint64_t magnitude = 0;
    at = ReadDigits(at, magnitude);
    const uint64_t max_value = std::numeric_limits<T>::max();
    const uint64_t limit = std::is_signed_v<T> ? max_value + negative : max_value & (negative - 1);
    if (at == nullptr || magnitude > limit || !EndFieldAt(at)) return false;
    value = static_cast<T>((magnitude ^ -negative) + negative);
    return true;
  }

  // Returns the position after the digits, or null if there are none or they overflow.
  [[gnu::always_inline]] const char* ReadDigits(const char* at, uint64_t& value) const {
    if (end_ - begin_ >= 8) [[likely]] {
      const uint64_t first = internal::LoadBoundedWord(at, end_);
      const int count = internal::CountDigits(first);
      value = internal::ParseDigits(first, count);
      if (count < 8) return count > 0 ? at + count : nullptr;
      const uint64_t second = internal::LoadBoundedWord(at + 8, end_);
      if (const int second_count = internal::CountDigits(second); second_count < 8) {
        value = value * kPowersOfTen[second_count] + internal::ParseDigits(second, second_count);
        return at + 8 + second_count;
      }
    }
    return ReadDigitsFallback(at, end_, value);
  }

  static const char* ReadDigitsFallback(const char* at, const char* end, uint64_t& value);
  // Returns the text between the quotes, or "" if `field` is not quoted.
  static std::string_view StripQuotes(std::string_view field);
  bool TryParseNumber(double& value);
  bool TryParseNumber(float& value);
  [[noreturn]] void ThrowIntegerError(int64_t min_value, uint64_t max_value) const;
  [[noreturn]] void ThrowParseError(std::string_view expected) const;

  static constexpr std::array<uint32_t, 8> kPowersOfTen = {1,      10,      100,       1000,
                                                           10'000, 100'000, 1'000'000, 10'000'000};

  const char* begin_;
  const char* next_;
  const char* end_;
  bool delimited_;
  char delimiter_;
  bool has_next_ = false;
  std::string_view current_;
};

// Parses `line` as exactly the fields T. Throws BadRecord otherwise.
template <FieldType... T>
std::tuple<T...> Parse(std::string_view line, std::optional<char> delimiter = {}) {
  Fields fields(line, delimiter);
  std::tuple<T...> values{fields.Next<T>()...};
  if (!fields.empty()) fields.ExpectEnd();
  return values;
}

// Parses `line` as exactly the fields T. Returns nullopt otherwise.
template <FieldType... T>
[[gnu::always_inline]] inline std::optional<std::tuple<T...>> TryParse(
    std::string_view line, std::optional<char> delimiter = {}) {
  Fields fields(line, delimiter);
  // Separate variables stay in registers, where a tuple's fields would not.
  return [&fields](T... values) __attribute__((always_inline)) {
    std::optional<std::tuple<T...>> parsed;
    if ((fields.TryNext(values) && ...) && fields.empty()) parsed.emplace(std::move(values)...);
    return parsed;
  }(T{}...);
}

}  // namespace faro
