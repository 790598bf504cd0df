#include "table/csv/totals.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <initializer_list>

#include "common/base/text.h"

namespace faro::table {
namespace {

constexpr size_t kMaxSummedColumns = 256;
constexpr size_t kMaxSections = 64;
// A spreadsheet sums exact values, but exports rounded ones.
constexpr double kRelativeTolerance = 0.005;

// This file is in the archive that users' jobs link, so it cannot use Abseil.
char ToAsciiLower(char byte) { return byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte; }

bool EndsWithIgnoringCase(std::string_view text, std::string_view suffix) {
  return text.size() >= suffix.size() &&
         EqualsIgnoringCase(text.substr(text.size() - suffix.size()), suffix);
}

}  // namespace

bool EqualsIgnoringCase(std::string_view left, std::string_view right) {
  return std::ranges::equal(left, right, {}, ToAsciiLower, ToAsciiLower);
}

bool StartsWithIgnoringCase(std::string_view text, std::string_view prefix) {
  return EqualsIgnoringCase(text.substr(0, prefix.size()), prefix);
}

TotalLabel::Kind ClassifyTotalLabel(std::string_view field) {
  using enum TotalLabel::Kind;
  const std::string_view label = TrimWhitespace(
      {field.begin(),
       std::ranges::find_if(field, [](char byte) { return byte == ':' || byte == '('; })});
  if (label.size() < 3) return kNone;
  const auto is_any_of = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(
        words, [&](std::string_view word) { return EqualsIgnoringCase(label, word); });
  };
  // A lower-case label is more likely an entry of a word list.
  const bool is_capitalized = ToAsciiLower(label.front()) != label.front();
  if (is_any_of({"grand total", "subtotal", "sub-total", "sub total"})) {
    return is_capitalized ? kCertain : kPossible;
  }
  if (is_any_of({"total", "totals", "sum"})) return is_capitalized ? kLikely : kPossible;
  if (label.ends_with(" Total") || label.ends_with(" TOTAL")) return kLikely;
  if (StartsWithIgnoringCase(label, "total ") || EndsWithIgnoringCase(label, " total") ||
      EndsWithIgnoringCase(label, " subtotal")) {
    return kPossible;
  }
  if (is_any_of({"average", "avg", "mean"})) return kMean;
  return is_any_of({"count", "median", "min", "minimum", "max", "maximum"}) ? kStatistic : kNone;
}

TotalLabel FindTotalLabel(const CsvRow& row) {
  using enum TotalLabel::Kind;
  bool is_first_value = true;
  for (size_t index = 0; index < std::min(row.size(), kMaxSummedColumns); ++index) {
    const std::string_view field = row[index];
    const TotalLabel::Kind kind = ClassifyTotalLabel(field);
    if (kind != kNone && is_first_value) return {kind, index};
    // The row filter finds a label in a later value only by the word "total".
    if (kind != kNone &&
        std::ranges::contains_subrange(field, std::string_view("total"), {}, ToAsciiLower)) {
      return {kind == kCertain ? kLikely : kind, index};
    }
    is_first_value &= field.empty();
  }
  return {};
}

size_t CountBytesWithoutTotal(std::string_view text) {
  constexpr size_t kBlockSize = 32;
  constexpr std::string_view kPrefix = "tota";
  constexpr char kLowerCaseBit = 0x20;
  size_t offset = 0;
  for (; offset + kBlockSize + kPrefix.size() <= text.size(); offset += kBlockSize) {
    const char* const block = text.data() + offset;
    uint8_t has_match = 0;
    // Without branches, so that the compiler vectorizes it.
    for (size_t index = 0; index < kBlockSize; ++index) {
      const auto matches = [&](size_t letter) -> uint8_t {
        return (block[index + letter] | kLowerCaseBit) == kPrefix[letter] ? 1 : 0;
      };
      has_match |= matches(0) & matches(1) & matches(2) & matches(3);
    }
    if (has_match != 0) break;
  }
  return offset;
}

std::optional<double> ParseAmount(std::string_view text, char decimal_mark) {
  std::optional<double> digits;
  double divisor = 1;
  bool is_fraction = false;
  for (const char byte : text) {
    if (byte >= '0' && byte <= '9') {
      digits = (digits.value_or(0) * 10) + (byte - '0');
      if (is_fraction) divisor *= 10;
    } else if (byte == decimal_mark) {
      is_fraction = true;
    } else if (digits ? byte == '-' || byte == '/' || byte == ':'
                      : std::isalpha(static_cast<uint8_t>(byte)) != 0) {
      return std::nullopt;  // A date, a time or text.
    } else if (byte == '-' || (byte == '(' && !digits)) {
      divisor = -1;
    }
  }
  return digits.transform([&](double value) { return value / divisor; });
}

void ColumnSums::AddRecord(const CsvRow& row) {
  const size_t width = std::min(row.size(), kMaxSummedColumns);
  if (current_.columns.size() < width) current_.columns.resize(width);
  ++current_.row_count;
  for (size_t column = 0; column < width; ++column) {
    for (size_t mark = 0; mark < kDecimalMarks.size(); ++mark) {
      current_.columns[column][mark] += ParseAmount(row[column], kDecimalMarks[mark]).value_or(0);
    }
  }
}

void ColumnSums::StartSection() {
  if (section_starts_.size() == kMaxSections) section_starts_.erase(section_starts_.begin() + 1);
  section_starts_.push_back(current_);
}

bool ColumnSums::MatchesRow(const CsvRow& row, TotalLabel label) const {
  using enum TotalLabel::Kind;
  // Two adjacent records often have equal values.
  const uint64_t min_row_count = label.kind == kLikely || section_starts_.size() > 1 ? 1 : 2;
  const size_t width = std::min(row.size(), current_.columns.size());
  for (size_t column = label.field_index + 1; column < width; ++column) {
    for (size_t mark = 0; mark < kDecimalMarks.size(); ++mark) {
      const double value = ParseAmount(row[column], kDecimalMarks[mark]).value_or(0);
      const auto matches_section = [&](const PrefixSums& start) {
        const uint64_t row_count = current_.row_count - start.row_count;
        if (row_count < min_row_count) return false;
        double expected = current_.columns[column][mark];
        if (column < start.columns.size()) expected -= start.columns[column][mark];
        if (label.kind == kMean) expected /= static_cast<double>(row_count);
        return std::abs(value - expected) < kRelativeTolerance * std::abs(value);
      };
      if (std::ranges::any_of(section_starts_, matches_section)) return true;
    }
  }
  return false;
}

}  // namespace faro::table
