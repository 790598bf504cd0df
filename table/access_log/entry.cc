#include "table/access_log/entry.h"

#include <algorithm>
#include <charconv>
#include <chrono>
#include <optional>

#include "common/base/text.h"

namespace faro::table {
namespace {

constexpr std::string_view kDash = "-";
constexpr size_t kNoOffset = std::string_view::npos;

// In this pattern, 0 matches any digit, M any letter of the month, and + either sign.
constexpr std::string_view kTimePattern = "00/MMM/0000:00:00:00 +0000";
constexpr std::array<std::string_view, 12> kMonths = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                                      "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};

// The parts of a time that matches kTimePattern.
struct TimeParts {
  explicit TimeParts(std::string_view time)
      : day(time.substr(0, 2)),
        month(1 + std::ranges::find(kMonths, time.substr(3, 3)) - kMonths.begin()),
        year(time.substr(7, 4)),
        clock(time.substr(12, 8)),
        zone(time.substr(21)) {}

  std::string_view day;
  unsigned month;  // 13 if the month name is unknown.
  std::string_view year;
  std::string_view clock;
  std::string_view zone;
};

bool MatchesPatternCharacter(char byte, char pattern) {
  switch (pattern) {
    case '0':
      return byte >= '0' && byte <= '9';
    case 'M':
      return true;
    case '+':
      return byte == '+' || byte == '-';
    default:
      return byte == pattern;
  }
}

int ParseDecimalDigits(std::string_view digits) {
  int number = 0;
  for (const char digit : digits) number = 10 * number + (digit - '0');
  return number;
}

std::optional<Timestamp> ParseLogTime(std::string_view time) {
  if (!std::ranges::equal(time, kTimePattern, MatchesPatternCharacter)) return std::nullopt;
  const TimeParts parts(time);
  const std::chrono::year_month_day date(std::chrono::year(ParseDecimalDigits(parts.year)),
                                         std::chrono::month(parts.month),
                                         std::chrono::day(ParseDecimalDigits(parts.day)));
  const int hour = ParseDecimalDigits(parts.clock.substr(0, 2));
  const int minute = ParseDecimalDigits(parts.clock.substr(3, 2));
  const int second = ParseDecimalDigits(parts.clock.substr(6, 2));
  const int zone_hours = ParseDecimalDigits(parts.zone.substr(1, 2));
  const int zone_minutes = ParseDecimalDigits(parts.zone.substr(3, 2));
  if (!date.ok() || hour > 23 || minute > 59 || second > 59) return std::nullopt;
  if (zone_hours > 23 || zone_minutes > 59) return std::nullopt;

  const int64_t days = std::chrono::sys_days(date).time_since_epoch().count();
  const int offset = (parts.zone.front() == '-' ? -1 : 1) * (60 * zone_hours + zone_minutes);
  return Timestamp{.seconds = ((days * 24 + hour) * 60 + minute - offset) * 60 + second};
}

void FormatLogTimeAsIso(std::string_view time, std::string& text) {
  const TimeParts parts(time);
  text.assign(parts.year).append("-");
  text += static_cast<char>('0' + parts.month / 10);
  text += static_cast<char>('0' + parts.month % 10);
  text.append("-").append(parts.day).append("T").append(parts.clock);
  text.append(parts.zone.substr(0, 3)).append(":").append(parts.zone.substr(3));
}

// Each Consume function removes a field, and the space after it, from the start of `remaining`.
std::string_view ConsumeToken(std::string_view& remaining) {
  const std::string_view token = remaining.substr(0, remaining.find(' '));
  remaining.remove_prefix(std::min(token.size() + 1, remaining.size()));
  return token;
}

std::optional<std::string_view> ConsumeQuotedField(std::string_view& remaining) {
  if (!remaining.starts_with('"')) return std::nullopt;
  size_t quote = remaining.find('"', 1);
  for (; quote != kNoOffset; quote = remaining.find('"', quote + 1)) {
    const size_t backslashes = quote - 1 - remaining.find_last_not_of('\\', quote - 1);
    if (backslashes % 2 == 0) break;
  }
  if (quote == kNoOffset) return std::nullopt;
  const std::string_view content = remaining.substr(1, quote - 1);
  remaining.remove_prefix(quote + 1);
  if (!ConsumeToken(remaining).empty()) return std::nullopt;
  return content;
}

// Returns false unless `token` is digits or a dash.
bool ParseCount(std::string_view token, int64_t& count) {
  if (token.starts_with('-')) return token == kDash;
  const auto [end, error] = std::from_chars(token.begin(), token.end(), count);
  return end == token.end() && error == std::errc();
}

// nginx writes only \xNN. Apache also has C's escapes.
void UnescapeLogText(std::string_view text, std::string& unescaped) {
  constexpr std::string_view kLetters = "\"\\bnrtv";
  constexpr std::string_view kUnescapedBytes = "\"\\\b\n\r\t\v";
  while (!text.empty()) {
    const size_t letter = text.size() >= 2 && text[0] == '\\' ? kLetters.find(text[1]) : kNoOffset;
    uint8_t byte = 0;
    if (letter != kNoOffset) {
      unescaped += kUnescapedBytes[letter];
      text.remove_prefix(2);
    } else if (text.size() >= 4 && text.starts_with("\\x") &&
               std::from_chars(text.data() + 2, text.data() + 4, byte, 16).ptr == text.data() + 4) {
      unescaped += static_cast<char>(byte);
      text.remove_prefix(4);
    } else {
      unescaped += text.front();
      text.remove_prefix(1);
    }
  }
}

}  // namespace

Value::Kind LogEntry::GetFieldKind(Field field) {
  if (field == kTime) return Value::Kind::kTime;
  if (field == kStatus || field == kBytes) return Value::Kind::kInteger;
  return Value::Kind::kText;
}

std::string_view LogEntry::Parse(std::string_view line) {
  raw_fields_.fill(kDash);
  for (std::string& text : decoded_fields_) text.clear();
  if (line.find('\r') != kNoOffset) {
    return "the line contains a CR; if the file's lines end in CR alone, convert it with: tr '\\r' "
           "'\\n'";
  }

  // A user name may contain spaces and brackets, but its quotes are escaped.
  const size_t close = line.find("] \"");
  const size_t open = line.rfind(" [", close);
  if (close == kNoOffset || open == kNoOffset)
    return "the line has no [time] before a quoted request";
  raw_fields_[kTime] = line.substr(open + 2, close - open - 2);
  const std::optional<Timestamp> time = ParseLogTime(raw_fields_[kTime]);
  if (!time) return "its time is invalid; expected one such as [27/Oct/2024:02:50:00 +0200]";
  time_ = *time;

  const std::string_view error = ParseClient(line.substr(0, open));
  return error.empty() ? ParseFromRequest(line.substr(close + 2)) : error;
}

std::string_view LogEntry::ParseClient(std::string_view client) {
  raw_fields_[kHost] = ConsumeToken(client);
  raw_fields_[kIdent] = ConsumeToken(client);
  const std::string_view user = client;
  if (raw_fields_[kIdent].empty() || user.empty())
    return "the host, ident or user field is missing";

  // Extra fields, such as a virtual host, shift the ident's dash into the user field.
  const bool has_dash = user.starts_with("- ") || user.find(" - ") != kNoOffset;
  if (has_dash && (raw_fields_[kIdent] != kDash || user.ends_with(" -"))) {
    return "the line has more before the time than a host, an ident and a user";
  }
  raw_fields_[kUser] = user == "\"\"" ? "" : user;  // Apache writes an empty name as "".
  return {};
}

std::string_view LogEntry::ParseFromRequest(std::string_view remaining) {
  const std::optional<std::string_view> request = ConsumeQuotedField(remaining);
  if (!request) return "the request field does not end with a quote and a space";
  SplitRequest(*request);

  raw_fields_[kStatus] = ConsumeToken(remaining);
  raw_fields_[kBytes] = ConsumeToken(remaining);
  if (!ParseCount(raw_fields_[kStatus], status_) || !ParseCount(raw_fields_[kBytes], bytes_)) {
    return "expected a status and a byte count after the request";
  }
  if (remaining.empty()) return {};

  for (const Field field : {kReferer, kAgent}) {
    const std::optional<std::string_view> text = ConsumeQuotedField(remaining);
    if (!text) return "expected a quoted referer and agent after the byte count";
    raw_fields_[field] = *text;
  }
  return {};
}

void LogEntry::SplitRequest(std::string_view request) {
  std::string_view remaining = request;
  const std::string_view method = ConsumeToken(remaining);
  const size_t last_space = remaining.rfind(' ');
  const std::string_view path = remaining.substr(0, last_space);
  const std::string_view protocol = last_space == kNoOffset ? "" : remaining.substr(last_space + 1);
  if (method.empty() || path.empty() || protocol.empty() ||
      (path.contains(' ') && !protocol.starts_with("HTTP/"))) {
    raw_fields_[kPath] = request;
    return;
  }
  raw_fields_[kMethod] = method;
  raw_fields_[kPath] = path;
  raw_fields_[kProtocol] = protocol;
}

Value LogEntry::GetFieldValue(Field field) {
  const std::string_view raw_field = raw_fields_[field];
  if (raw_field == kDash) return Value::MakeNull();
  std::string& decoded_field = decoded_fields_[field];
  switch (field) {
    case kStatus:
      return Value::MakeInteger(status_);
    case kBytes:
      return Value::MakeInteger(bytes_);
    case kTime: {
      if (decoded_field.empty()) FormatLogTimeAsIso(raw_field, decoded_field);
      Value time = Value::FromTimestamp(Value::Kind::kTime, time_);
      time.text = decoded_field;
      return time;
    }
    default:
      if (raw_field.find('\\') == kNoOffset) return Value::MakeText(raw_field);
      if (decoded_field.empty()) UnescapeLogText(raw_field, decoded_field);
      return Value::MakeText(IsUtf8(decoded_field) ? decoded_field : raw_field);
  }
}

}  // namespace faro::table
