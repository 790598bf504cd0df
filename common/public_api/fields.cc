#include "faro/fields.h"

#include <fmt/core.h>

#include <charconv>

#include "common/base/text.h"

namespace faro {
namespace {

// Parses a number into `value`. Returns the position after it, or null on a parse error.
template <class T>
const char* ReadFloat(const char* at, const char* end, T& value) {
  if (end - at >= 2 && at[0] == '+' && at[1] != '-') ++at;
  const auto [after, error] = std::from_chars(at, end, value);
  return error == std::errc() ? after : nullptr;
}

}  // namespace

const char* Fields::ReadDigitsFallback(const char* at, const char* end, uint64_t& value) {
  const auto [after, error] = std::from_chars(at, end, value);
  return error == std::errc() ? after : nullptr;
}

bool Fields::TryParseNumber(double& value) {
  const char* const after = ReadFloat(FindNonBlank(next_), next_ + Peek().size(), value);
  return after != nullptr && EndFieldAt(after);
}

bool Fields::TryParseNumber(float& value) {
  const char* const after = ReadFloat(FindNonBlank(next_), next_ + Peek().size(), value);
  return after != nullptr && EndFieldAt(after);
}

std::string_view Fields::StripQuotes(std::string_view field) {
  while (!field.empty() && internal::IsBlank(field.front())) field.remove_prefix(1);
  while (!field.empty() && internal::IsBlank(field.back())) field.remove_suffix(1);
  const bool quoted = field.size() >= 2 && field.starts_with('"') && field.ends_with('"');
  return quoted ? field.substr(1, field.size() - 2) : "";
}

void Fields::ExpectEnd() const {
  if (has_next_) throw BadRecord(fmt::format("unexpected extra field {}", QuoteText(Peek())));
}

void Fields::ThrowIntegerError(int64_t min_value, uint64_t max_value) const {
  std::string_view digits = Peek();
  if (digits.starts_with('-') || digits.starts_with('+')) digits.remove_prefix(1);
  if (!digits.empty() && digits.find_first_not_of("0123456789") == std::string_view::npos) {
    throw BadRecord(fmt::format("{} is out of range: it must be from {} to {}", QuoteText(Peek()),
                                min_value, max_value));
  }
  ThrowParseError("an integer");
}

void Fields::ThrowParseError(std::string_view expected) const {
  if (!has_next_) throw BadRecord("a field is missing");
  throw BadRecord(fmt::format("{} is not {}", QuoteText(Peek()), expected));
}

}  // namespace faro
