#include "table/null_reader.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>
#include <vector>

#include "table/value_text.h"

namespace faro::table {
namespace {

class NullReader final : public RowReader {
 public:
  NullReader(std::unique_ptr<RowReader> reader, std::span<const std::string> null_texts)
      : reader_(std::move(reader)), null_texts_(null_texts.begin(), null_texts.end()) {
    for (const std::string_view text : null_texts) {
      double number = 0;
      const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
      if (error == std::errc() && end == text.end()) null_numbers_.push_back(number);
    }
  }

  FileRangeInfo Open(const FileRange& file_range, ReadLimit until) override {
    const FileRangeInfo info = reader_->Open(file_range, until);
    schema_ = reader_->schema();
    skipped_ = reader_->skipped();
    return info;
  }

  bool Advance() override {
    const bool has_row = reader_->Advance();
    skipped_ = reader_->skipped();
    if (!has_row) return false;
    row_ = reader_->current();
    if (!row_.error.empty()) return true;
    values_.assign(row_.values.begin(), row_.values.end());
    for (Value& value : values_) {
      if (MatchesNull(value)) value = Value::MakeNull();
    }
    row_.values = values_;
    return true;
  }

  std::string FormatLocation() const override { return reader_->FormatLocation(); }
  std::string_view GetLineText() override { return reader_->GetLineText(); }

 private:
  bool MatchesNull(const Value& value) {
    if (value.is_null() || value.kind == Value::Kind::kRaw) return false;
    if (value.is_number()) return !null_numbers_.empty() && MatchesNullNumber(value);
    return std::ranges::contains(null_texts_, FormatValue(value, scratch_));
  }

  bool MatchesNullNumber(const Value& value) {
    constexpr double kMaxExactInteger = 0x1p53;
    const double number = GetValueAsDouble(value);
    const bool is_binary = value.kind == Value::Kind::kFloat || value.kind == Value::Kind::kDouble;
    if (!is_binary && std::abs(number) >= kMaxExactInteger &&
        value.kind != Value::Kind::kJsonNumber) {
      return std::ranges::contains(null_texts_, FormatValue(value, scratch_));
    }
    return std::ranges::any_of(null_numbers_, [&](double null_number) {
      if (value.kind == Value::Kind::kFloat) null_number = static_cast<float>(null_number);
      return number == null_number || (std::isnan(number) && std::isnan(null_number));
    });
  }

  std::unique_ptr<RowReader> reader_;
  std::vector<std::string> null_texts_;
  std::vector<double> null_numbers_;
  std::vector<Value> values_;
  std::string scratch_;
};

}  // namespace

std::unique_ptr<RowReader> WrapWithNulls(std::unique_ptr<RowReader> reader,
                                         std::span<const std::string> null_texts) {
  if (null_texts.empty()) return reader;
  return std::make_unique<NullReader>(std::move(reader), null_texts);
}

}  // namespace faro::table
