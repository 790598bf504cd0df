#include "table/parquet/leaf_reader.h"

#include <fmt/core.h>

#include <algorithm>

#include "faro/errors.h"
#include "table/parquet/entries.h"

namespace faro::table::parquet {
namespace {

constexpr std::string_view kInvalidLevelsMessage =
    "the file is corrupt: a page has invalid repetition or definition levels";

size_t ComputeBatchSize(size_t column_count) {
  return std::clamp<size_t>(16'384 / std::max<size_t>(column_count, 1), 8, 256);
}

void DecodeAndValidateLevels(uint8_t max_level, RleDecoder& decoder, std::span<uint8_t> levels) {
  if (max_level == 0) return;  // No levels are stored, and `levels` is zero-initialized.
  decoder.Decode(levels);
  uint8_t highest = 0;
  for (const uint8_t level : levels) highest = std::max(highest, level);
  if (highest > max_level) throw ReadError(std::string(kInvalidLevelsMessage));
}

}  // namespace

LeafReader::LeafReader(SharedReaderState& shared, const Leaf& leaf)
    : max_definition_(leaf.node().definition_level),
      is_repeated_(leaf.node().repetition_level > 0),
      definitions_(ComputeBatchSize(shared.column_count)),
      values_(definitions_.size()),
      repetitions_(definitions_.size()),
      shared_(shared),
      leaf_(leaf),
      element_definitions_{0},
      pages_(shared, leaf.node()) {
  for (const Node* const node : leaf.path) {
    if (node->repetition == Repetition::kRepeated)
      element_definitions_.push_back(node->definition_level);
  }
}

size_t LeafReader::EstimateBatchMemory(size_t column_count) {
  return 2 * sizeof(LeafReader) + ComputeBatchSize(column_count) * 2 * sizeof(std::string_view);
}

void LeafReader::Start(const Chunk& chunk) {
  pages_.Start(chunk);
  page_ = {};
  next_entry_ = batch_size_ = next_value_ = value_count_ = 0;
}

void LeafReader::SkipRows(uint64_t count) {
  // Page headers give row counts only if each entry is a row, so a repeated leaf is decoded.
  if (!is_repeated_) return SkipEntries(count);
  for (; count > 0; --count) {
    shared_.row_size = 0;
    AdvanceRepeatedRow();
  }
}

void LeafReader::CheckEnded() const {
  if (!is_at_end())
    ThrowColumnError("the file is corrupt: the column has more rows than the footer declares");
}

std::string_view LeafReader::GetRowEntries() {
  if (!is_repeated_) {
    entries_.Clear();
    AppendEntry(leaf_.node(), definition_, raw_, entries_);
  }
  return entries_.view();
}

void LeafReader::SkipEntries(uint64_t count) {
  if (const uint64_t remaining_in_page = batch_size_ - next_entry_ + page_.entry_count;
      count >= remaining_in_page) {
    page_ = {};
    next_entry_ = batch_size_ = next_value_ = value_count_ = 0;
    count -= remaining_in_page;
    try {
      count -= pages_.SkipPages(count);
    } catch (const ReadError& error) {
      ThrowColumnError(error.what());
    }
  }
  while (count > 0) {
    if (next_entry_ == batch_size_) DecodeLevels();
    const std::span skipped(&definitions_[next_entry_],
                            std::min<uint64_t>(count, batch_size_ - next_entry_));
    next_entry_ += skipped.size();
    count -= skipped.size();
    for (uint32_t values = std::ranges::count(skipped, max_definition_); values > 0;) {
      if (next_value_ == value_count_) DecodeValues();
      const uint32_t step = std::min(values, value_count_ - next_value_);
      next_value_ += step;
      values -= step;
    }
  }
}

void LeafReader::AdvanceRepeatedRow() {
  const Node& node = leaf_.node();
  const uint64_t max_record = shared_.file.file_range().max_record;
  entries_.Clear();
  uint8_t repetition = PeekRepetition();
  if (repetition != 0) ThrowColumnError(kInvalidLevelsMessage);
  do {
    AdvanceEntry();
    if (definition_ < element_definitions_[repetition]) ThrowColumnError(kInvalidLevelsMessage);
    AppendEntry(node, definition_, raw_, entries_);
    repetition = PeekRepetition();
    if (definition_ < element_definitions_[repetition]) ThrowColumnError(kInvalidLevelsMessage);
    entries_.AppendByte(repetition);
    if (shared_.row_size + entries_.size() > max_record) ThrowRowTooLargeError(max_record);
  } while (repetition != 0);
  shared_.row_size += entries_.size();
  definition_ = entries_.view().front();
}

uint8_t LeafReader::PeekRepetition() {
  if (next_entry_ == batch_size_) {
    if (is_at_end()) return 0;
    DecodeLevels();
  }
  return repetitions_[next_entry_];
}

bool LeafReader::is_at_end() const {
  return next_entry_ == batch_size_ && page_.entry_count == 0 && pages_.remaining_entries() == 0;
}

void LeafReader::DecodeLevels() {
  try {
    if (page_.entry_count == 0) {
      decoder_.reset();
      page_ = pages_.Next();
    }
    next_entry_ = 0;
    batch_size_ = std::min<size_t>(page_.entry_count, definitions_.size());
    page_.entry_count -= batch_size_;
    const std::span definitions(definitions_.data(), batch_size_);
    DecodeAndValidateLevels(leaf_.node().repetition_level, page_.repetitions,
                            {repetitions_.data(), batch_size_});
    DecodeAndValidateLevels(max_definition_, page_.definitions, definitions);
    undecoded_values_ = std::ranges::count(definitions, max_definition_);
  } catch (const ReadError& error) {
    ThrowColumnError(error.what());
  }
}

void LeafReader::DecodeValues() {
  try {
    // The decoder is created lazily, since a page of nulls may lack even its encoding's header.
    if (!decoder_) {
      decoder_ =
          NewValueDecoder(page_.encoding, leaf_.node().type, page_.values, pages_.dictionary());
    }
    next_value_ = 0;
    value_count_ = decoder_->Decode({values_.data(), undecoded_values_});
    undecoded_values_ -= value_count_;
  } catch (const ReadError& error) {
    ThrowColumnError(error.what());
  }
}

void LeafReader::ThrowColumnError(std::string_view cause) const {
  throw BadInput(fmt::format("{}: column {}: {}", shared_.file.file_range().name,
                             QuoteText(leaf_.FormatPath()), cause));
}

}  // namespace faro::table::parquet
