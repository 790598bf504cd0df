#include "table/io/gap.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "common/base/text.h"
#include "table/value_text.h"

namespace faro::table {
namespace {

constexpr int64_t kPositionDigits = 18;
constexpr int64_t kNanosecondsPerSecond = 1'000'000'000;

// Nothing unless it is finite, and below 10^20.
std::optional<Position> PositionOfNumber(std::string_view text) {
  constexpr int64_t kMaxDigits = 38;
  std::string scratch;
  Number number;
  if (!ParseNumber(text, {}, scratch, number) || number.form != Number::Form::kFinite) return {};
  const int64_t count = std::ssize(number.integer_part) + number.exponent + kPositionDigits;
  if (count > kMaxDigits) return {};
  Position position = 0;
  for (int64_t i = 0; i < count; ++i) {
    const auto at = static_cast<size_t>(i);
    char digit = '0';
    if (at < number.integer_part.size()) {
      digit = number.integer_part[at];
    } else if (at - number.integer_part.size() < number.fraction.size()) {
      digit = number.fraction[at - number.integer_part.size()];
    }
    position = 10 * position + (digit - '0');
  }
  return number.negative ? -position : position;
}

Position PositionOfTime(Timestamp instant) {
  return (Position{instant.seconds} * kNanosecondsPerSecond + instant.nanoseconds) *
         kNanosecondsPerSecond;
}

}  // namespace

std::optional<Gap> Gap::Read(JobBase& job, std::string_view option, std::string_view help) {
  static const std::map<std::string_view, int64_t> kNanoseconds = {
      {"ns", 1},
      {"us", 1000},
      {"ms", 1'000'000},
      {"s", kNanosecondsPerSecond},
      {"m", 60 * kNanosecondsPerSecond},
      {"min", 60 * kNanosecondsPerSecond},
      {"h", 3600 * kNanosecondsPerSecond},
      {"d", 86'400 * kNanosecondsPerSecond}};
  const std::optional<std::string> text = job.OptionalParam<std::string>(option, help);
  if (!text) return std::nullopt;
  const size_t end = std::min(text->find_first_not_of("0123456789."), text->size());
  const std::string_view unit = TrimWhitespace(std::string_view(*text).substr(end));

  std::optional<Position> size = PositionOfNumber(text->substr(0, end));
  if (size && !unit.empty()) {
    const auto found = kNanoseconds.find(unit);
    if (found == kNanoseconds.end() ||
        __builtin_mul_overflow(*size / kNanosecondsPerSecond, found->second, &*size)) {
      size.reset();
    }
  }
  if (!size) {
    job.RejectParam(option, QuoteText(*text) +
                                " is not a time with a unit of ns, us, ms, s, m, h or d, such as "
                                "30m, or for a column of numbers a number");
    return std::nullopt;
  }
  return Gap(option, *size, !unit.empty());
}

void Gap::Check(const Field& field) const {
  RequireType(field, fmt::format("--{}", option_));
  const Value own{.kind = field.kind};
  if (field.kind == Value::Kind::kMissing || (is_time_ ? own.is_time() : own.is_number())) return;
  std::string remedy =
      fmt::format("give it a type, as in {}",
                  QuoteShellArgument(field.name() + (is_time_ ? ":time" : ":number")));
  if (own.is_time()) remedy = "give a unit, as in 30m";
  throw BadInput(fmt::format("--{} is a {}, but the column {} is not; {}", option_,
                             is_time_ ? "time" : "number", QuoteText(field.name()), remedy));
}

bool Gap::AppendKey(Records& records, FieldReader& reader, Encoder& key,
                    std::optional<Position>& position) const {
  Value value;
  if (!records.ReadAndAppendKey(reader, value, key)) return false;
  position.reset();
  if (value.is_null()) return true;
  std::string scratch;
  if (is_time_ && value.is_time()) position = PositionOfTime(value.timestamp());
  if (!is_time_ && value.is_number()) position = PositionOfNumber(FormatValue(value, scratch));
  if (position) return true;

  const std::string& name = reader.field.name();
  std::string cause = "a number below 1e20";
  if (is_time_) cause = "a time; to read it as one, write " + QuoteShellArgument(name + ":time");
  return records.SetAside(fmt::format("column {}: for --{}, {} is not {}", QuoteText(name), option_,
                                      QuoteText(FormatValue(value, scratch)), cause));
}

}  // namespace faro::table
