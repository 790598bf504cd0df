#include "table/keys/time.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <ctime>

#include "common/base/text.h"
#include "table/keys/time_format.h"

namespace faro::table {
namespace {

struct CivilTime {
  int year = 0;
  int month = 0;
  int day = 0;
  int hour = 0;
  int minute = 0;
  int second = 0;
  uint32_t nanosecond = 0;
  int64_t utc_offset_seconds = 0;
};

class Cursor {
 public:
  explicit Cursor(std::string_view text) : position_(text.data()), end_(position_ + text.size()) {}

  bool done() const { return position_ == end_; }
  bool IsAtDigit() const { return !done() && *position_ >= '0' && *position_ <= '9'; }
  const char* position() const { return position_; }

  bool Consume(char c) {
    if (done() || *position_ != c) return false;
    ++position_;
    return true;
  }

  bool ReadDigits(int digits, int& value) {
    for (value = 0; digits > 0 && IsAtDigit(); --digits) value = 10 * value + (*position_++ - '0');
    return digits == 0;
  }

  // Digits after the ninth are dropped.
  bool ReadFraction(uint32_t& nanosecond) {
    if (!IsAtDigit()) return false;
    for (uint32_t unit = 100'000'000; IsAtDigit(); unit /= 10)
      nanosecond += unit * (*position_++ - '0');
    return true;
  }

 private:
  const char* position_;
  const char* end_;
};

bool ReadOffset(Cursor& in, CivilTime& civil_time) {
  in.Consume(' ');
  if (in.Consume('Z') || in.Consume('z')) return true;
  if (in.Consume('U')) return in.Consume('T') && in.Consume('C');
  const bool is_negative_offset = in.Consume('-');
  int hours = 0;
  int minutes = 0;
  if (!(is_negative_offset || in.Consume('+')) || !in.ReadDigits(2, hours)) return false;
  if ((in.Consume(':') || in.IsAtDigit()) && !in.ReadDigits(2, minutes)) return false;
  civil_time.utc_offset_seconds = (is_negative_offset ? -60 : 60) * (60 * hours + minutes);
  return hours < 24 && minutes < 60;
}

// Reads the optional fraction and UTC offset that follow the seconds.
bool ReadFractionAndOffset(Cursor in, CivilTime& civil_time) {
  if ((in.Consume('.') || in.Consume(',')) && !in.ReadFraction(civil_time.nanosecond)) return false;
  return in.done() || (ReadOffset(in, civil_time) && in.done());
}

// Nearly all times start with this layout, which is parsed without a branch per character.
constexpr std::string_view kCanonicalIsoExample = "2024-03-01T09:00:00";

bool HasCanonicalIsoPrefix(std::string_view text) {
  return text.size() >= kCanonicalIsoExample.size() && text[4] == '-' && text[7] == '-' &&
         (text[10] == 'T' || text[10] == ' ') && text[13] == ':' && text[16] == ':';
}

bool ReadCanonicalIso(std::string_view text, CivilTime& civil_time) {
  bool has_only_digits = true;
  const auto read_two_digits = [&](size_t offset) {
    const auto tens = static_cast<uint8_t>(text[offset] - '0');
    const auto ones = static_cast<uint8_t>(text[offset + 1] - '0');
    has_only_digits &= std::max(tens, ones) <= 9;
    return 10 * tens + ones;
  };
  civil_time.year = 100 * read_two_digits(0) + read_two_digits(2);
  civil_time.month = read_two_digits(5);
  civil_time.day = read_two_digits(8);
  civil_time.hour = read_two_digits(11);
  civil_time.minute = read_two_digits(14);
  civil_time.second = read_two_digits(17);
  return has_only_digits &&
         ReadFractionAndOffset(Cursor(text.substr(kCanonicalIsoExample.size())), civil_time);
}

bool ReadIso(std::string_view text, CivilTime& civil_time) {
  if (HasCanonicalIsoPrefix(text)) return ReadCanonicalIso(text, civil_time);
  Cursor in(text);
  if (!in.ReadDigits(4, civil_time.year)) return false;
  const bool has_dashes = in.Consume('-');
  if (!in.ReadDigits(2, civil_time.month)) return false;
  if (has_dashes && in.done()) {
    civil_time.day = 1;
    return true;
  }
  if (in.Consume('-') != has_dashes || !in.ReadDigits(2, civil_time.day)) return false;
  if (in.done()) return true;

  if (!(in.Consume('T') || in.Consume(' ') || in.Consume('t')) ||
      !in.ReadDigits(2, civil_time.hour))
    return false;
  const auto advance_to_next_field = [&] { return in.Consume(':') || in.IsAtDigit(); };
  if (advance_to_next_field()) {
    if (!in.ReadDigits(2, civil_time.minute)) return false;
    if (advance_to_next_field())
      return in.ReadDigits(2, civil_time.second) && ReadFractionAndOffset(in, civil_time);
  }
  return in.done() || (ReadOffset(in, civil_time) && in.done());
}

std::optional<Timestamp> ToTimestamp(const CivilTime& civil_time) {
  const auto date = std::chrono::year(civil_time.year) / civil_time.month / civil_time.day;
  const bool is_midnight =
      civil_time.hour == 24 && civil_time.minute + civil_time.second + civil_time.nanosecond == 0;
  if (civil_time.year < 0 || civil_time.year > 9999 || !date.ok() ||
      (civil_time.hour > 23 && !is_midnight) || civil_time.minute > 59 || civil_time.second > 60) {
    return std::nullopt;
  }
  const int64_t days = std::chrono::sys_days(date).time_since_epoch().count();
  const int second_of_day = civil_time.hour * 3600 + civil_time.minute * 60 + civil_time.second;
  return Timestamp{days * 86'400 + second_of_day - civil_time.utc_offset_seconds,
                   civil_time.nanosecond};
}

constexpr uint32_t kNanosecondsPerSecond = 1'000'000'000;

Timestamp NegateTimestamp(Timestamp timestamp) {
  if (timestamp.nanoseconds == 0) return {-timestamp.seconds, 0};
  return {-timestamp.seconds - 1, kNanosecondsPerSecond - timestamp.nanoseconds};
}

std::optional<Timestamp> ReadEpoch(std::string_view text, size_t subsecond_digits) {
  constexpr int64_t kStartOfYear0 = -62'167'219'200;
  constexpr int64_t kStartOfYear10000 = 253'402'300'800;

  const bool is_negative = text.starts_with('-');
  if (is_negative || text.starts_with('+')) text.remove_prefix(1);
  const size_t digits = std::min(text.find('.'), text.size());
  if (digits == 0) return std::nullopt;

  Timestamp timestamp;
  Cursor in(text);
  int digit = 0;
  for (size_t remaining_digits = digits; remaining_digits > subsecond_digits; --remaining_digits) {
    if (!in.ReadDigits(1, digit)) return std::nullopt;
    timestamp.seconds = 10 * timestamp.seconds + digit;
    if (timestamp.seconds >= kStartOfYear10000) return std::nullopt;
  }
  int units = 0;
  if (!in.ReadDigits(static_cast<int>(std::min(digits, subsecond_digits)), units))
    return std::nullopt;
  // In billionths of a unit; programs that count in doubles write a fraction.
  uint32_t unit_fraction = 0;
  if ((in.Consume('.') && !in.ReadFraction(unit_fraction)) || !in.done()) return std::nullopt;
  uint32_t units_per_second = 1;
  for (size_t i = 0; i < subsecond_digits; ++i) units_per_second *= 10;
  timestamp.nanoseconds =
      units * (kNanosecondsPerSecond / units_per_second) + unit_fraction / units_per_second;

  if (is_negative) timestamp = NegateTimestamp(timestamp);
  if (timestamp.seconds < kStartOfYear0) return std::nullopt;
  return timestamp;
}

// Programs that follow a locale put no-break and thin spaces into times.
std::string NormalizeSpaces(std::string_view text) {
  std::string normalized(text);
  if (IsAscii(text)) return normalized;
  for (const std::string_view space :
       {"\u00a0", "\u2002", "\u2003", "\u2007", "\u2009", "\u200a", "\u202f", "\u3000"}) {
    for (size_t offset = 0; (offset = normalized.find(space, offset)) != std::string::npos;
         offset += space.size()) {
      normalized.replace(offset, space.size(), space.size(),
                         ' ');  // strptime treats several spaces as one.
    }
  }
  return normalized;
}

// strptime makes leading zeros optional, so %H%M would read 130 as 13:00.
bool HasFullWidthDigits(const std::string& text, const std::string& format) {
  for (size_t from = 0; const std::optional<DigitRun> run = FindDigitRun(format, from);
       from = run->end) {
    std::tm ignored{};
    const char* const start =
        strptime(text.c_str(), format.substr(0, run->begin).c_str(), &ignored);
    if (start == nullptr) return false;
    const std::string_view digits = TrimWhitespace(start).substr(0, run->digit_count);
    if (digits.size() < run->digit_count ||
        digits.find_first_not_of("0123456789") != std::string_view::npos) {
      return false;
    }
  }
  return true;
}

bool ReadFormattedTime(std::string text, std::string format, CivilTime& civil_time) {
  // strptime does not support fractions, so the fraction is parsed and removed first.
  if (const std::optional<Directive> fraction_directive = FindDirective(format, "f")) {
    std::tm ignored{};
    const char* const digits =
        strptime(text.c_str(), format.substr(0, fraction_directive->begin).c_str(), &ignored);
    if (digits == nullptr) return false;
    Cursor in(digits);
    if (!in.ReadFraction(civil_time.nanosecond)) return false;
    text.erase(digits - text.data(), in.position() - digits);
    format.erase(fraction_directive->begin, fraction_directive->end - fraction_directive->begin);
  }
  std::tm time{.tm_mday = 1, .tm_year = 72};  // A leap year, for formats without one.
  if (strptime(text.c_str(), format.c_str(), &time) != text.data() + text.size()) return false;
  if (!HasFullWidthDigits(text, format)) return false;
  if (FindDirective(format, "s")) time.tm_gmtoff = 0;  // %s is in UTC, regardless of %z.
  // Without a year, strptime does not convert a day of the year to a date.
  if (time.tm_yday > 0 && time.tm_mon == 0 && time.tm_mday == 1) {
    const std::chrono::year_month_day date(std::chrono::sys_days(std::chrono::year(1972) / 1 / 1) +
                                           std::chrono::days(time.tm_yday));
    time.tm_mon = static_cast<int>(static_cast<unsigned>(date.month())) - 1;
    time.tm_mday = static_cast<int>(static_cast<unsigned>(date.day()));
  }
  civil_time = {1900 + time.tm_year, 1 + time.tm_mon, time.tm_mday,          time.tm_hour,
                time.tm_min,         time.tm_sec,     civil_time.nanosecond, time.tm_gmtoff};
  // strptime's %Y would parse 24 as a year of the first century.
  return civil_time.year >= 1000 ||
         text.find(fmt::format("{:04}", civil_time.year)) != std::string::npos;
}

}  // namespace

std::optional<Timestamp> ParseTime(std::string_view text, const std::string& format) {
  CivilTime civil_time;
  if (format.empty()) return ReadIso(text, civil_time) ? ToTimestamp(civil_time) : std::nullopt;
  if (const size_t digits = GetSubsecondDigitCount(format); digits > 0)
    return ReadEpoch(text, digits);
  // strptime's %s does not accept a sign.
  const bool is_negative = format.starts_with("%s") && text.starts_with('-');
  if (is_negative) text.remove_prefix(1);
  if (!ReadFormattedTime(NormalizeSpaces(text), NormalizeSpaces(format), civil_time))
    return std::nullopt;
  const std::optional<Timestamp> timestamp = ToTimestamp(civil_time);
  return is_negative ? timestamp.transform(NegateTimestamp) : timestamp;
}

[[gnu::flatten]] bool ParseIsoTime(std::string_view text, Timestamp& timestamp) {
  CivilTime civil_time;
  if (!ReadIso(text, civil_time)) return false;
  const std::optional<Timestamp> valid = ToTimestamp(civil_time);
  if (valid) timestamp = *valid;
  return valid.has_value();
}

}  // namespace faro::table
