#include "table/keys/time_guess.h"

#include <fmt/core.h>

#include <algorithm>

#include "table/keys/time.h"
#include "table/keys/time_format.h"

namespace faro::table {
namespace {

std::string GuessEpochFormat(std::string_view text) {
  const size_t digits = std::min(text.find('.'), text.size());
  if (text.find_first_not_of("0123456789.") != std::string_view::npos || digits < 9) return "";
  // Each unit is suggested for the years from 1973 to 5138.
  std::string format = "epoch-ns";
  if (digits <= 11) {
    format = digits < text.size() ? "%s.%f" : "%s";
  } else if (digits <= 14) {
    format = "epoch-ms";
  } else if (digits <= 17) {
    format = "epoch-us";
  }
  return ParseTime(text, format) ? format : "";
}

}  // namespace

std::string GuessTimeFormat(std::string_view text) {
  constexpr size_t kMaxTimeLength = 64;
  if (text.size() > kMaxTimeLength) return "";
  // These digits are also valid epoch values, but of times that are centuries ahead.
  if (text.starts_with("19") || text.starts_with("20")) {
    if (text.size() == 12 && ParseTime(text, "%Y%m%d%H%M")) return "%Y%m%d%H%M";
    if (text.size() == 14 && ParseTime(text, "%Y%m%d%H%M%S")) return "%Y%m%d%H%M%S";
  }
  if (std::string format = GuessEpochFormat(text); !format.empty()) return format;

  for (const std::string_view date :
       {"%Y-%m-%d", "%Y/%m/%d",  "%Y.%m.%d", "%Y:%m:%d",     "%d/%m/%Y",
        "%m/%d/%Y", "%d.%m.%Y",  "%d-%m-%Y", "%m-%d-%Y",     "%d/%m/%y",
        "%m/%d/%y", "%d.%m.%y",  "%d-%b-%Y", "%d-%b-%y",     "%d/%b/%Y",
        "%d %b %Y", "%b %d, %Y", "%b %d %Y", "%a, %d %b %Y", "%a, %b %d, %Y",
        "%b %Y",    "%b %d",     "%Y-%m",    "%Y/%m",        "%m/%Y",
        ""}) {
    if (!date.empty() && ParseTime(text, std::string(date))) return std::string(date);
    for (const std::string_view separator : {" ", "T", ", ", ":", "_"}) {
      for (const std::string_view time : {"%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%H:%M:%S,%f",
                                          "%I:%M %p", "%I:%M:%S %p", "%I:%M:%S.%f %p"}) {
        for (const std::string_view zone : {"", " %z", " UTC", " GMT"}) {
          std::string format =
              fmt::format("{}{}{}{}", date, date.empty() ? "" : separator, time, zone);
          if (ParseTime(text, format) && FindTimeFormatError(format).empty()) return format;
        }
      }
    }
  }
  for (const char* const format : {"%a %b %d %H:%M:%S %Y", "%a %b %d %H:%M:%S %z %Y"}) {
    if (ParseTime(text, format)) return format;
  }
  return "";
}

}  // namespace faro::table
