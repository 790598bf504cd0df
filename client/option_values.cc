#include "client/option_values.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/time/time.h>

#include <charconv>
#include <cmath>

#include "common/base/bytes.h"
#include "common/base/error.h"
#include "common/base/ids.h"
#include "common/base/text.h"

namespace faro::client {

uint64_t ParseSize(const std::string& text) {
  double amount = 0;
  const auto [end, error] =
      std::from_chars(text.data(), text.data() + text.size(), amount, std::chars_format::fixed);
  const std::string unit = absl::AsciiStrToUpper(absl::StripAsciiWhitespace(end));
  int power = 0;
  for (const std::string prefix : {"", "K", "M", "G", "T"}) {
    if (unit == prefix || unit == prefix + "B" || (power > 0 && unit == prefix + "IB")) {
      const double bytes = std::ldexp(amount, power);
      if (error == std::errc() && bytes >= 1 && bytes <= std::ldexp(1, 46))
        return std::llround(bytes);
    }
    power += 10;
  }
  throw Error(ErrorKind::kUsage, "{} is not a size from 1 byte to 64T, such as 4096, 64M or 2G",
              QuoteText(text));
}

uint64_t ParseMemoryLimit(const std::string& text) {
  if (const uint64_t bytes = ParseSize(text); bytes >= 64 * kMiB) return bytes;
  throw Error(ErrorKind::kUsage, "{} is less than 64M; a bare number means bytes", QuoteText(text));
}

uint32_t ParseCount(const std::string& text, uint32_t max_count) {
  uint32_t count = 0;
  if (absl::SimpleAtoi(text, &count) && count >= 1 && count <= max_count) return count;
  throw Error(ErrorKind::kUsage, "{} is not an integer from 1 to {}", QuoteText(text), max_count);
}

std::chrono::milliseconds ParseDuration(const std::string& text) {
  absl::Duration time;
  if ((absl::ParseDuration(text, &time) || absl::ParseDuration(text + "s", &time)) &&
      time >= absl::ZeroDuration() && time <= absl::Hours(24 * 365 * 10)) {
    return absl::ToChronoMilliseconds(time);
  }
  throw Error(ErrorKind::kUsage, "{} is not a duration, such as 30, 500ms, 2m or 24h",
              QuoteText(text));
}

std::string ParseAddress(const std::string& text) {
  if (text.starts_with("unix-abstract:")) return text;
  const size_t colon = text.rfind(':');
  uint32_t port = 0;
  if (colon != std::string::npos && colon > 0 && !text.contains('/') &&
      absl::SimpleAtoi(text.substr(colon + 1), &port) && port <= UINT16_MAX) {
    return text;
  }
  throw Error(ErrorKind::kUsage, "{} is not HOST:PORT", QuoteText(text));
}

int ParsePriority(const std::string& text) {
  int priority = 0;
  if (absl::SimpleAtoi(text, &priority) && priority >= -100 && priority <= 100) return priority;
  throw Error(ErrorKind::kUsage, "{} is not an integer from -100 to 100", QuoteText(text));
}

std::string ParseJobName(const std::string& text) {
  if (!text.empty() && text.size() <= 200) return text;
  throw Error(ErrorKind::kUsage, "a job's name must have 1 to 200 bytes, but has {}", text.size());
}

std::string ParseJobId(const std::string& text) { return ValidateId(text); }

}  // namespace faro::client
