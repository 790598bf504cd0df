#include "sdk/definition/error_context.h"

#include <algorithm>
#include <cctype>

#include "common/base/error.h"
#include "faro/errors.h"

namespace faro::internal {
namespace {

// Whether `line` may be a title or header: it is among the first 20 lines, and its first
// alphanumeric character is not a digit.
bool IsLikelyHeading(std::string_view line, uint64_t line_number) {
  constexpr uint64_t kHeadingLines = 20;
  const auto* const first =
      std::ranges::find_if(line, [](unsigned char c) { return std::isalnum(c) != 0 || c >= 0x80; });
  return line_number <= kHeadingLines && first != line.end() && (*first < '0' || *first > '9');
}

template <class Kind>
bool IsInstanceOf(const std::exception& error) {
  return dynamic_cast<const Kind*>(&error) != nullptr;
}

}  // namespace

bool IsBadInput(const std::exception& error) {
  return IsInstanceOf<BadRecord>(error) || IsInstanceOf<BadInput>(error);
}

void RethrowWithContext(const std::exception& error,
                        const std::function<std::string()>& format_message) {
  if (IsInstanceOf<BadInput>(error) || IsInstanceOf<Error>(error)) throw;
  throw Error(IsBadInput(error) ? ErrorKind::kBadInput : ErrorKind::kInternal, "{}",
              format_message());
}

std::string FormatLineError(const std::string& location, std::string_view line,
                            std::string_view cause, bool may_be_heading) {
  line = line.substr(0, line.find_last_not_of("\r\n") + 1);
  std::string message = fmt::format("{}: {}, in the line {}", location, cause, QuoteText(line));
  const uint64_t line_number = std::stoull(location.substr(location.rfind(':') + 1));
  if (may_be_heading && IsLikelyHeading(line, line_number)) {
    message += fmt::format("; if this is a title or header, pass --skip-lines {}", line_number);
  }
  return message;
}

}  // namespace faro::internal
