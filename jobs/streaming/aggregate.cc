#include "jobs/streaming/aggregate.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "jobs/streaming/java.h"

namespace faro::streaming {

bool Aggregator::Write(const RawRecord& record) {
  const bool is_first = function_ == Function::kNone || record.key != key_;
  if (is_first) BeginKey(record.key);
  const std::string_view value = record.value;
  switch (function_) {
    case Function::kLongSum:
      __builtin_add_overflow(long_, ParseLong(value), &long_);
      break;
    case Function::kLongMax:
    case Function::kLongMin:
      if (const int64_t number = ParseLong(value);
          is_first || (number > long_) == (function_ == Function::kLongMax))
        long_ = number;
      break;
    case Function::kDoubleSum:
      double_ += ParseDouble(value);
      break;
    case Function::kStringMax:
    case Function::kStringMin:
      if (is_first || (ToUtf16(value) > ToUtf16(text_)) == (function_ == Function::kStringMax))
        text_ = RepairUtf8(value);
      break;
    default:
      const size_t tab =
          function_ == Function::kHistogram ? value.rfind('\t') : std::string_view::npos;
      int64_t& count = item_counts_[RepairUtf8(value.substr(0, tab))];
      __builtin_add_overflow(
          count, tab == std::string_view::npos ? 1 : ParseLong(value.substr(tab + 1)), &count);
  }
  return true;
}

void Aggregator::Finish() {
  switch (std::exchange(function_, Function::kNone)) {
    case Function::kNone:
      return;
    case Function::kDoubleSum:
      return EmitValue(FormatJavaDouble(double_));
    case Function::kStringMax:
    case Function::kStringMin:
      return EmitValue(text_);
    case Function::kUniqueCount:
      if (!is_combiner_) return EmitValue(std::to_string(item_counts_.size()));
      for (const auto& [item, count] : item_counts_) EmitValue(item);
      return;
    case Function::kHistogram:
      if (!is_combiner_) return EmitValue(FormatHistogram());
      for (const auto& [item, count] : item_counts_) EmitValue(fmt::format("{}\t{}", item, count));
      return;
    default:
      return EmitValue(std::to_string(long_));
  }
}

void Aggregator::BeginKey(std::string_view key) {
  static const std::map<std::string, Function> kFunctions = {
      {"longvaluesum", Function::kLongSum},       {"longvaluemax", Function::kLongMax},
      {"longvaluemin", Function::kLongMin},       {"doublevaluesum", Function::kDoubleSum},
      {"stringvaluemax", Function::kStringMax},   {"stringvaluemin", Function::kStringMin},
      {"uniqvaluecount", Function::kUniqueCount}, {"valuehistogram", Function::kHistogram}};
  Finish();
  key_ = key;
  const size_t colon = key_.find(':');
  const auto found = kFunctions.find(absl::AsciiStrToLower(key_.substr(0, colon)));
  if (colon == std::string::npos || found == kFunctions.end()) {
    throw BadInput(fmt::format(
        "aggregate: the key {} does not start with a function and a colon, such as LongValueSum:",
        QuoteText(key)));
  }
  function_ = found->second;
  long_ = 0;
  double_ = 0;
  item_counts_.clear();
}

int64_t Aggregator::ParseLong(std::string_view value) const {
  const auto number = TryParse<int64_t>(value);
  if (number && value.find_first_of(" \t\f\"") == std::string_view::npos) return get<0>(*number);
  throw BadInput(fmt::format("aggregate: the value {} of {} is not a 64-bit integer",
                             QuoteText(value), QuoteText(key_)));
}

double Aggregator::ParseDouble(std::string_view value) const {
  if (const auto number = TryParse<double>(value)) return get<0>(*number);
  throw BadInput(fmt::format("aggregate: the value {} of {} is not a number", QuoteText(value),
                             QuoteText(key_)));
}

std::string Aggregator::FormatHistogram() const {
  std::vector<int64_t> counts;
  counts.reserve(item_counts_.size());
  for (const auto& [item, count] : item_counts_) counts.push_back(count);
  std::ranges::sort(counts);
  const auto size = static_cast<double>(counts.size());
  double mean = 0;
  for (const int64_t count : counts) mean += static_cast<double>(count);
  mean /= size;
  double sum_of_squares = 0;
  for (const int64_t count : counts)
    sum_of_squares += std::pow(static_cast<double>(count) - mean, 2);
  return fmt::format("{}\t{}\t{}\t{}\t{}\t{}", counts.size(), counts.front(),
                     counts[counts.size() / 2], counts.back(), FormatJavaDouble(mean),
                     FormatJavaDouble(std::sqrt(sum_of_squares / size)));
}

void Aggregator::EmitValue(std::string_view value) const {
  on_record_({std::string_view(key_).substr(is_combiner_ ? 0 : key_.find(':') + 1), value});
}

}  // namespace faro::streaming
