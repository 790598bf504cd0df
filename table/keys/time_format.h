#pragma once

// Analyzes time formats. A format is a strptime format, with %f for fractional seconds; or
// epoch-ms, epoch-us or epoch-ns; or empty for ISO 8601.

#include <optional>
#include <string>
#include <string_view>

namespace faro::table {

struct Directive {
  size_t begin = std::string_view::npos;  // The offset of the %; npos if there is none.
  size_t end = std::string_view::npos;
  char letter = 0;  // 0 if the format ends before the letter.
};

// Returns the first directive in `format` whose letter is in `letters`.
std::optional<Directive> FindDirective(std::string_view format, std::string_view letters);

// Two or more numeric directives with nothing between them, such as %H%M.
struct DigitRun {
  size_t begin = 0;  // An offset in the format.
  size_t end = 0;
  size_t digit_count = 0;  // With every directive zero-padded.
};

// Returns the first DigitRun in `format` that starts at or after the offset `from`.
std::optional<DigitRun> FindDigitRun(std::string_view format, size_t from);

// Returns the number of subsecond digits of epoch-ms, epoch-us or epoch-ns, or 0 for any other
// `format`.
size_t GetSubsecondDigitCount(std::string_view format);

// Returns the reason that `format` would give a wrong order, or an empty string.
std::string FindTimeFormatError(const std::string& format);

}  // namespace faro::table
