#include "table/keys/caster.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>
#include <utility>

#include "common/base/text.h"
#include "table/keys/time.h"
#include "table/keys/time_guess.h"
#include "table/value_text.h"

namespace faro::table {
namespace {

constexpr int64_t kSecondsPerDay = 86'400;

bool IsText(const Value& value) {
  return value.kind == Value::Kind::kText || value.kind == Value::Kind::kBytes;
}

int64_t RoundDownToUnit(int64_t seconds, int64_t unit) {
  return seconds - (seconds % unit + unit) % unit;
}

int64_t TruncateSeconds(int64_t seconds, KeySpec::Type type) {
  using enum KeySpec::Type;
  if (type == kMinute) return RoundDownToUnit(seconds, 60);
  if (type == kHour) return RoundDownToUnit(seconds, 3600);
  const int64_t midnight = RoundDownToUnit(seconds, kSecondsPerDay);
  if (type == kDay) return midnight;
  // The calendar repeats every 400 years, and std::chrono::year has only 16 bits.
  constexpr int64_t kSecondsPerEra = 146'097 * kSecondsPerDay;
  const int64_t era_start = midnight - midnight % kSecondsPerEra;
  const std::chrono::year_month_day date(
      std::chrono::sys_days(std::chrono::days((midnight - era_start) / kSecondsPerDay)));
  const std::chrono::month month = type == kMonth ? date.month() : std::chrono::January;
  return era_start +
         std::chrono::sys_days(date.year() / month / 1).time_since_epoch().count() * kSecondsPerDay;
}

// Returns the number of characters that truncation to `type` removes from the end of a formatted
// time or date.
size_t CountTruncatedCharacters(KeySpec::Type type) {
  switch (type) {
    case KeySpec::Type::kMinute:
    case KeySpec::Type::kHour:
      return std::string_view(":00Z").size();
    case KeySpec::Type::kMonth:
      return std::string_view("-01").size();
    case KeySpec::Type::kYear:
      return std::string_view("-01-01").size();
    default:
      return 0;
  }
}

std::vector<std::string> SuggestNumberOptions(std::string_view value) {
  std::vector<std::string> options;
  Encoder ignored;
  for (const char mark : {',', '.'}) {
    for (const std::string thousands :
         {"", ",", ".", " ", "'", "_", "\u00a0", "\u202f", "\u2019"}) {
      const bool has_mark = value.find(mark) != std::string_view::npos;
      const bool is_plausible =
          thousands != std::string(1, mark) && (mark == '.' || has_mark || thousands == ".");
      if (!is_plausible || !EncodeNumber(value, {mark, thousands}, ignored)) continue;
      std::string option = mark == ',' ? " --decimal-comma" : "";
      if (!thousands.empty()) option += fmt::format(" --thousands \"{}\"", thousands);
      options.push_back(option.empty() ? "no --decimal-comma" : option.substr(1));
      break;
    }
  }
  return options;
}

}  // namespace

Value::Kind GetValueKind(KeySpec::Type type) {
  using enum KeySpec::Type;
  switch (type) {
    case kNumber:
      return Value::Kind::kDecimal;
    case kInt:
      return Value::Kind::kInteger;
    case kFloat:
      return Value::Kind::kDouble;
    case kBool:
      return Value::Kind::kBool;
    case kTime:
    case kMinute:
    case kHour:
      return Value::Kind::kTime;
    case kDay:
    case kMonth:
    case kYear:
      return Value::Kind::kDate;
    default:
      return Value::Kind::kText;
  }
}

void PointEvidence::Add(const Number& number, std::string_view text) {
  if (number.form != Number::Form::kFinite) return;
  const bool fits_group = number.integer_part.size() <= 3 && number.exponent == 0;
  if (fits_group && number.fraction.empty()) {
    has_small_integer = true;
  } else if (!fits_group || number.integer_part.empty() || number.fraction.size() != 3) {
    has_counterexample = true;
  } else if (example.empty()) {
    example = text;
  }
}

void PointEvidence::Merge(const PointEvidence& other) {
  if (example.empty()) example = other.example;
  has_small_integer |= other.has_small_integer;
  has_counterexample |= other.has_counterexample;
}

Caster::Caster(KeySpec::Type type, ValueFormats formats)
    : type_(type), formats_(std::move(formats)) {
  if (formats_.times.empty()) formats_.times.emplace_back();
}

bool Caster::Cast(const Value& value, Value& cast) {
  using enum KeySpec::Type;
  if (value.is_null()) {
    cast = value;
    return true;
  }
  if (type_ <= kNatural) {
    cast = Value::MakeText(FormatValue(value, text_));
    return true;
  }
  if (value.is_empty()) {
    cast = Value::MakeNull();
    return true;
  }
  switch (type_) {
    case kNumber:
      return CastToNumber(value, cast);
    case kInt:
      return CastToInteger(value, cast);
    case kFloat:
      if (!CastToNumber(value, cast)) return false;
      cast = Value::MakeDouble(GetValueAsDouble(cast));
      return true;
    case kBool:
      return CastToBool(value, cast);
    default:
      return CastToTime(value, cast);
  }
}

bool Caster::ReadNumber(const Value& value, Number& number) {
  static const NumberFormat kPlain;
  if (value.is_number()) return ParseNumber(FormatValue(value, text_), kPlain, joined_, number);
  if (!IsText(value) || !ParseNumber(value.text, formats_.number, joined_, number)) return false;
  if (formats_.may_have_thousands_points) point_evidence_.Add(number, value.text);
  if (!number.unit.empty() && units_.size() < 2 && std::ranges::count(units_, number.unit) == 0) {
    units_.emplace_back(number.unit);
  }
  return true;
}

bool Caster::IsNumericText(const Value& value) {
  Number number;
  return IsText(value) && ParseNumber(value.text, formats_.number, joined_, number);
}

bool Caster::CastToNumber(const Value& value, Value& cast) {
  if (value.is_number() && value.kind != Value::Kind::kJsonNumber) {
    cast = value;
    return true;
  }
  Number number;
  if (!ReadNumber(value, number)) return false;
  if (number.form != Number::Form::kFinite) {
    const double real = number.form == Number::Form::kNan ? NAN : INFINITY;
    cast = Value::MakeDouble(number.negative ? -real : real);
    return true;
  }
  formatted_ = number.negative ? "-" : "";
  formatted_ += number.integer_part.empty() ? "0" : number.integer_part;
  if (!number.fraction.empty()) formatted_.append(".").append(number.fraction);
  if (number.exponent != 0) formatted_ += fmt::format("e{}", number.exponent);
  cast = Value::FromText(number.exponent == 0 ? Value::Kind::kDecimal : Value::Kind::kJsonNumber,
                         formatted_);
  return true;
}

bool Caster::CastToInteger(const Value& value, Value& cast) {
  constexpr int64_t kMaxDigits = 19;
  if (value.kind == Value::Kind::kInteger) {
    cast = value;
    return true;
  }
  Number number;
  if (!ReadNumber(value, number) || number.form != Number::Form::kFinite) return false;
  if (number.exponent > kMaxDigits) return false;

  // Builds the integer's digits, padded with zeros up to the decimal point. Digits after the point
  // must be zero.
  formatted_ = number.negative ? "-0" : "0";
  const int64_t point = std::ssize(formatted_) + std::ssize(number.integer_part) + number.exponent;
  const auto size = static_cast<size_t>(std::max(point, std::ssize(formatted_)));
  formatted_.append(number.integer_part).append(number.fraction);
  if (formatted_.find_first_not_of('0', size) != std::string::npos) return false;
  formatted_.resize(size, '0');

  int64_t integer = 0;
  const std::errc error = std::from_chars(formatted_.data(), formatted_.data() + size, integer).ec;
  cast = Value::MakeInteger(integer);
  return error == std::errc();
}

bool Caster::CastToBool(const Value& value, Value& cast) {
  if (!FoldCase(FormatValue(value, text_), formatted_)) return false;
  const auto matches_any = [&](std::initializer_list<std::string_view> literals) {
    return std::ranges::count(literals, formatted_) > 0;
  };
  cast = Value::MakeBool(matches_any({"true", "t", "yes", "y", "1"}));
  return cast.integer != 0 || matches_any({"false", "f", "no", "n", "0"});
}

std::optional<Timestamp> Caster::ParseTimestamp(std::string_view text) const {
  std::optional<Timestamp> found;
  for (const std::string& format : formats_.times) {
    const std::optional<Timestamp> timestamp = ParseTime(text, format);
    if (found && timestamp && found != timestamp) return std::nullopt;
    if (timestamp) found = timestamp;
  }
  return found;
}

// Four digits are a valid time only for the type `year`, whose output has that form.
bool Caster::ReadBareYear(std::string_view text, Timestamp& timestamp) const {
  return type_ == KeySpec::Type::kYear && text.size() == 4 &&
         ParseIsoTime(std::string(text) + "-01", timestamp);
}

bool Caster::ReadTimestamp(const Value& value, Timestamp& timestamp) {
  if (value.is_time()) {
    timestamp = value.timestamp();
  } else if (IsText(value) && formats_.times.size() == 1 && formats_.times.front().empty()) {
    if (!ParseIsoTime(value.text, timestamp) && !ReadBareYear(value.text, timestamp)) return false;
  } else {
    const std::optional<Timestamp> parsed =
        ParseTimestamp(IsText(value) ? value.text : FormatValue(value, text_));
    if (!parsed) return false;
    timestamp = *parsed;
  }
  if (type_ > KeySpec::Type::kTime) timestamp = {TruncateSeconds(timestamp.seconds, type_), 0};
  return true;
}

bool Caster::CastToTime(const Value& value, Value& cast) {
  Timestamp timestamp;
  if (!ReadTimestamp(value, timestamp)) return false;
  cast = Value::FromTimestamp(GetValueKind(type_), timestamp);
  if (type_ > KeySpec::Type::kTime) {
    const std::string_view full_text = FormatValue(cast, formatted_);
    cast.text = full_text.substr(0, full_text.size() - CountTruncatedCharacters(type_));
  } else if (value.is_time()) {
    cast = value;
  } else if (formats_.times.front().empty()) {
    cast.text = value.text;  // The text is already ISO 8601.
  }
  return true;
}

std::string Caster::FormatTimeCastError(std::string_view text) const {
  const std::vector<std::string>& times = formats_.times;
  const auto can_parse = [&](const std::string& format) {
    return ParseTime(text, format).has_value();
  };
  if (std::ranges::any_of(times, can_parse)) {
    return "is a different time in each --time-format; set a column's format with "
           "--time-format-of COLUMN=FORMAT";
  }
  const std::string forms =
      times.front().empty() ? "ISO 8601" : fmt::format("the format {}", fmt::join(times, " or "));
  const std::string suggested_format = GuessTimeFormat(text);
  if (suggested_format.empty()) {
    return fmt::format(
        "is not a time in {}; specify its format with --time-format, such as '%d/%m/%Y %H:%M'",
        forms);
  }
  return fmt::format("is not a time in {}; specify its format, such as --time-format {}", forms,
                     QuoteShellArgument(suggested_format));
}

std::string Caster::FormatCastError(const Value& value) const {
  using enum KeySpec::Type;
  std::string scratch;
  const std::string_view text = FormatValue(value, scratch);
  const std::string quoted_text = QuoteText(text);
  if (type_ == kNocase) {
    return quoted_text +
           " is not UTF-8, which a nocase key needs; convert the file with iconv, or use a text "
           "key";
  }
  std::string remedy = "--rejects FILE sets such records aside";
  if (IsText(value)) {
    const bool is_safe = text.find_first_of("$`\\\"!") == std::string_view::npos;
    remedy = fmt::format("--null {} takes it as empty, and {}",
                         is_safe ? quoted_text : QuoteShellArgument(text), remedy);
  }
  if (type_ >= kTime)
    return fmt::format("{} {}; {}", quoted_text, FormatTimeCastError(text), remedy);
  if (type_ == kBool) {
    return fmt::format("{} is not true, false, yes, no, 1 or 0; {}", quoted_text, remedy);
  }
  Encoder ignored;
  if (type_ == kInt && (value.is_number() || EncodeNumber(text, formats_.number, ignored))) {
    return quoted_text + " is not a whole number of 64 bits; the type number accepts any number";
  }
  const std::vector<std::string> options = SuggestNumberOptions(text);
  if (options.empty()) return fmt::format("{} is not a number; {}", quoted_text, remedy);
  return fmt::format("{} is not a number with the current options; it parses with {}", quoted_text,
                     fmt::join(options, ", or with "));
}

}  // namespace faro::table
