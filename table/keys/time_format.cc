#include "table/keys/time_format.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "common/base/text.h"

namespace faro::table {
namespace {

Directive FindNextDirective(std::string_view format, size_t from) {
  const size_t begin = format.find('%', from);
  if (begin == std::string_view::npos) return {};
  const size_t letter = format.find_first_not_of("_-^#0123456789EO", begin + 1);
  if (letter == std::string_view::npos) return {begin, format.size(), 0};
  return {begin, letter + 1, format[letter]};
}

// The directives that a format uses, with composite directives expanded.
class Directives {
 public:
  explicit Directives(std::string_view format) {
    for (Directive directive = FindNextDirective(format, 0);
         directive.begin != std::string_view::npos;
         directive = FindNextDirective(format, directive.end)) {
      letters_ += ExpandDirective(directive.letter);
    }
  }

  size_t CountAnyOf(std::string_view candidates) const {
    return std::ranges::count_if(
        letters_, [&](char letter) { return candidates.find(letter) != std::string_view::npos; });
  }
  bool ContainsAnyOf(std::string_view candidates) const { return CountAnyOf(candidates) > 0; }
  const std::string& letters() const { return letters_; }

 private:
  static std::string ExpandDirective(char letter) {
    switch (letter) {
      case 'c':
      case 's':
        return "YmdHMS";
      case 'D':
      case 'x':
        return "mdy";
      case 'F':
        return "Ymd";
      case 'j':
        return "md";
      case 'r':
        return "IMSp";
      case 'R':
        return "HM";
      case 'T':
      case 'X':
        return "HMS";
      default:
        return {letter};
    }
  }

  std::string letters_;
};

// The full width of a zero-padded numeric directive, or 0 for any other.
size_t GetDigitCount(char letter) {
  if (letter == 'Y') return 4;
  if (letter == 'j') return 3;
  return std::string_view("CymdHIMS").contains(letter) ? 2 : 0;
}

struct TimeUnit {
  std::string_view name;
  std::string_view letters;  // The most common letter is first.
};

constexpr std::array<TimeUnit, 7> kTimeUnits = {{{"year", "YyC"},
                                                 {"month", "mbBh"},
                                                 {"day", "de"},
                                                 {"hour", "HIkl"},
                                                 {"minute", "M"},
                                                 {"second", "S"},
                                                 {"fraction", "f"}}};

// A format's time units must be contiguous. A missing unit indicates a wrong directive letter.
std::string FindTimeUnitError(const Directives& directives) {
  constexpr std::string_view kMonthAndMinute = "the month is %m, and the minute is %M";
  const auto is_used = [&](const TimeUnit& unit) { return directives.ContainsAnyOf(unit.letters); };
  const auto* const first = std::ranges::find_if(kTimeUnits, is_used);
  if (first == kTimeUnits.end()) {
    return "the format has no time directive; use a strptime format such as '%d/%m/%Y %H:%M', or "
           "%s for seconds since 1970, or epoch-ms, epoch-us or epoch-ns";
  }
  const std::string& letters = directives.letters();
  const bool has_month_after_hour =
      directives.ContainsAnyOf("d") && letters.find("Hm") != std::string::npos &&
      (letters.find("HmS") != std::string::npos || letters.ends_with("Hm"));
  const bool has_minute_for_month =
      directives.CountAnyOf("M") > 1 && !directives.ContainsAnyOf("mbBh");
  const bool has_month_for_minute = directives.CountAnyOf("mbBh") > 1 &&
                                    directives.ContainsAnyOf("HIkl") &&
                                    !directives.ContainsAnyOf("M");
  if (has_month_after_hour || has_minute_for_month || has_month_for_minute) {
    return std::string(kMonthAndMinute);
  }

  const auto* const missing = std::find_if_not(first, kTimeUnits.end(), is_used);
  const auto* const next = std::find_if(missing, kTimeUnits.end(), is_used);
  if (next == kTimeUnits.end()) return "";
  return fmt::format("the format has the {} and the {}, but not the {} (%{}); {}",
                     (missing - 1)->name, next->name, missing->name, missing->letters.front(),
                     kMonthAndMinute);
}

}  // namespace

std::optional<Directive> FindDirective(std::string_view format, std::string_view letters) {
  for (Directive directive = FindNextDirective(format, 0);
       directive.begin != std::string_view::npos;
       directive = FindNextDirective(format, directive.end)) {
    if (letters.find(directive.letter) != std::string_view::npos) return directive;
  }
  return std::nullopt;
}

std::optional<DigitRun> FindDigitRun(std::string_view format, size_t from) {
  DigitRun run;
  size_t directive_count = 0;
  for (Directive directive = FindNextDirective(format, from);
       directive.begin != std::string_view::npos;
       directive = FindNextDirective(format, directive.end)) {
    const size_t width = GetDigitCount(directive.letter);
    if (width == 0 || directive.begin != run.end || directive_count == 0) {
      if (directive_count > 1) break;
      run = {.begin = directive.begin};
      directive_count = 0;
    }
    if (width == 0) continue;
    run.end = directive.end;
    run.digit_count += width;
    ++directive_count;
  }
  return directive_count > 1 ? std::optional(run) : std::nullopt;
}

size_t GetSubsecondDigitCount(std::string_view format) {
  if (format == "epoch-ms") return 3;
  if (format == "epoch-us") return 6;
  return format == "epoch-ns" ? 9 : 0;
}

std::string FindTimeFormatError(const std::string& format) {
  if (format.empty() || GetSubsecondDigitCount(format) > 0) return "";
  const Directives directives(format);
  // strptime accepts several directives whose parsed values it then ignores.
  if (directives.ContainsAnyOf("Z")) {
    return "a zone's name (%Z) has no fixed offset; use %z, or write the name literally";
  }
  if (directives.ContainsAnyOf("GgUVW")) {
    return "weeks (%G, %U, %V, %W) are not supported; a natural key orders such values as "
           "2024-W10-1";
  }
  if (directives.ContainsAnyOf("aAuw") && !directives.ContainsAnyOf("de")) {
    return "a weekday (%a, %A, %u, %w) gives no order without the day of the month (%d)";
  }
  if (directives.ContainsAnyOf("pP") && !directives.ContainsAnyOf("Il")) {
    return "with AM and PM (%p), the hour is %I, not %H";
  }
  if (directives.ContainsAnyOf("Il") && !directives.ContainsAnyOf("pP")) {
    return "without AM and PM (%p), the hour is %H, not %I";
  }
  const std::string& letters = directives.letters();
  if (const size_t unknown = letters.find_first_not_of("YyCmbBhdeHIklMSfaAuwpPznt%");
      unknown != std::string::npos) {
    if (letters[unknown] == 0) return "the format ends in an incomplete %; a percent sign is %%";
    return fmt::format("strptime has no %{}; a second's fraction is %f",
                       EscapeForTerminal(letters.substr(unknown, 1)));
  }
  if (directives.CountAnyOf("f") > 1) return "the format has more than one fraction (%f)";
  return FindTimeUnitError(directives);
}

}  // namespace faro::table
