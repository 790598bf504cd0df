#include "table/parquet/value_decoders.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <string>

#include "table/parquet/bytes.h"
#include "table/parquet/deltas.h"
#include "table/parquet/rle.h"

namespace faro::table::parquet {
namespace {

using RawValues = std::span<std::string_view>;

// The approximate size that a decoder materializes per call, if it cannot point into the page.
constexpr size_t kTargetBatchBytes = 4 * kKiB;
constexpr size_t kIndexBatchSize = 512;

std::string_view GetRawBool(bool value) { return {&"\0\1"[value ? 1 : 0], 1}; }

class PlainDecoder final : public ValueDecoder {
 public:
  PlainDecoder(std::string_view bytes, uint32_t width) : unread_(bytes), width_(width) {}

  size_t Decode(RawValues values) override {
    std::string_view unread = unread_;
    if (const size_t width = width_; width == 0) {
      for (std::string_view& value : values) value = ConsumeLengthPrefixed(unread);
    } else {
      const char* cursor = ConsumeBytes(unread, values.size() * width).data();
      for (std::string_view& value : values) {
        value = {cursor, width};
        cursor += width;
      }
    }
    unread_ = unread;
    return values.size();
  }

 private:
  std::string_view unread_;
  uint32_t width_;
};

class PlainBoolDecoder final : public ValueDecoder {
 public:
  explicit PlainBoolDecoder(std::string_view bytes) : bytes_(bytes) {}

  size_t Decode(RawValues values) override {
    if (bit_offset_ + values.size() > 8 * bytes_.size()) {
      ThrowTruncatedPageError((bit_offset_ + values.size() + 7) / 8, bytes_.size());
    }
    for (std::string_view& value : values) {
      value = GetRawBool((bytes_[bit_offset_ / 8] >> bit_offset_ % 8 & 1) != 0);
      ++bit_offset_;
    }
    return values.size();
  }

 private:
  std::string_view bytes_;
  uint64_t bit_offset_ = 0;
};

class RleBoolDecoder final : public ValueDecoder {
 public:
  explicit RleBoolDecoder(std::string_view bytes) : rle_decoder_(ConsumeLengthPrefixed(bytes), 1) {}

  size_t Decode(RawValues values) override {
    std::array<uint8_t, kIndexBatchSize> buffer;
    const std::span bools(buffer.data(), std::min(buffer.size(), values.size()));
    rle_decoder_.Decode(bools);
    for (size_t i = 0; i < bools.size(); ++i) values[i] = GetRawBool(bools[i] != 0);
    return bools.size();
  }

 private:
  RleDecoder rle_decoder_;
};

[[noreturn, gnu::cold]] void ThrowDictionaryIndexError(uint32_t index, uint32_t size) {
  ThrowCorruptFileError(
      fmt::format("index {} is out of range for a dictionary of {} values", index, size));
}

class IndexDecoder final : public ValueDecoder {
 public:
  IndexDecoder(std::string_view bytes, const DictionaryValues& dictionary)
      : dictionary_(dictionary) {
    const auto width = static_cast<uint8_t>(ConsumeBytes(bytes, 1).front());
    rle_decoder_ = RleDecoder(bytes, width);
  }

  size_t Decode(RawValues values) override {
    std::array<uint32_t, kIndexBatchSize> buffer;
    const std::span indexes(buffer.data(), std::min(buffer.size(), values.size()));
    rle_decoder_.Decode(indexes);
    for (size_t i = 0; i < indexes.size(); ++i) {
      if (indexes[i] >= dictionary_.size())
        ThrowDictionaryIndexError(indexes[i], dictionary_.size());
      values[i] = dictionary_[indexes[i]];
      __builtin_prefetch(values[i].data());
    }
    return indexes.size();
  }

 private:
  const DictionaryValues& dictionary_;
  RleDecoder rle_decoder_;
};

class DeltaIntegerDecoder final : public ValueDecoder {
 public:
  DeltaIntegerDecoder(std::string_view bytes, uint32_t width) : deltas_(bytes), width_(width) {}

  size_t Decode(RawValues values) override {
    integers_.resize(values.size());
    for (size_t i = 0; i < values.size(); ++i) {
      integers_[i] = deltas_.Next();
      values[i] = {ViewAsBytes(integers_[i]).data(), width_};
    }
    return values.size();
  }

 private:
  DeltaDecoder deltas_;
  uint32_t width_;
  std::vector<uint64_t> integers_;
};

// DELTA_LENGTH_BYTE_ARRAY: the lengths of all values, followed by their concatenated bytes.
class DeltaLengthDecoder final : public ValueDecoder {
 public:
  explicit DeltaLengthDecoder(std::string_view bytes)
      : sizes_(bytes), unread_(sizes_.GetTrailingBytes()) {}

  std::string_view Next() { return ConsumeBytes(unread_, static_cast<uint32_t>(sizes_.Next())); }

  size_t Decode(RawValues values) override {
    for (std::string_view& value : values) value = Next();
    return values.size();
  }

 private:
  DeltaDecoder sizes_;
  std::string_view unread_;
};

// DELTA_BYTE_ARRAY: the length of the prefix that each value shares with the previous one, followed
// by the suffixes.
class DeltaPrefixDecoder final : public ValueDecoder {
 public:
  DeltaPrefixDecoder(std::string_view bytes, uint32_t width)
      : prefix_sizes_(bytes), suffixes_(prefix_sizes_.GetTrailingBytes()), width_(width) {}

  size_t Decode(RawValues values) override {
    decoded_.Clear();
    sizes_.clear();
    while (sizes_.size() < values.size() && decoded_.size() < kTargetBatchBytes) {
      const auto prefix_size = static_cast<uint32_t>(prefix_sizes_.Next());
      if (prefix_size > previous_value_.size()) {
        ThrowCorruptFileError(fmt::format("prefix length {} exceeds the previous value's length {}",
                                          uint64_t{prefix_size}, previous_value_.size()));
      }
      previous_value_.resize(prefix_size);
      previous_value_ += suffixes_.Next();
      if (width_ != 0 && previous_value_.size() != width_) {
        ThrowCorruptFileError(
            fmt::format("a value has width {}; expected {}", previous_value_.size(), width_));
      }
      decoded_.Append(previous_value_);
      sizes_.push_back(previous_value_.size());
    }
    std::string_view decoded = decoded_.view();
    for (size_t i = 0; i < sizes_.size(); ++i) values[i] = ConsumeBytes(decoded, sizes_[i]);
    return sizes_.size();
  }

 private:
  DeltaDecoder prefix_sizes_;
  DeltaLengthDecoder suffixes_;
  uint32_t width_;
  std::string previous_value_;
  Bytes decoded_;
  std::vector<uint32_t> sizes_;
};

// BYTE_STREAM_SPLIT: the first bytes of all values, then their second bytes, and so on.
class ByteStreamSplitDecoder final : public ValueDecoder {
 public:
  ByteStreamSplitDecoder(std::string_view bytes, uint32_t width)
      : bytes_(bytes.data()), width_(width), count_(bytes.size() / width) {
    if (bytes.size() % width != 0) {
      ThrowCorruptFileError(fmt::format("a page has {} bytes of values; expected a multiple of {}",
                                        bytes.size(), width));
    }
  }

  size_t Decode(RawValues values) override {
    const size_t count = std::min(values.size(), 1 + kTargetBatchBytes / width_);
    if (count > count_ - next_) ThrowTruncatedPageError(count * width_, (count_ - next_) * width_);
    decoded_.Clear();
    char* const decoded = decoded_.Extend(count * width_);
    for (size_t byte = 0; byte < width_; ++byte) {
      const char* const stream = bytes_ + byte * count_ + next_;
      for (size_t i = 0; i < count; ++i) decoded[i * width_ + byte] = stream[i];
    }
    for (size_t i = 0; i < count; ++i) values[i] = {decoded + i * width_, width_};
    next_ += count;
    return count;
  }

 private:
  const char* bytes_;
  size_t width_;
  size_t count_;
  size_t next_ = 0;
  Bytes decoded_;
};

}  // namespace

DictionaryValues::DictionaryValues(const Type& type, std::string_view page, uint32_t count)
    : page_(page.data()), width_(type.width), count_(count) {
  if (type.physical_type == PhysicalType::kBool)
    ThrowCorruptFileError("a BOOLEAN column has a dictionary page");
  if (count > page.size() / (width_ == 0 ? sizeof(uint32_t) : width_)) {
    ThrowCorruptFileError(fmt::format("a dictionary page of {} bytes is too small for {} values",
                                      page.size(), count));
  }
  if (width_ != 0) return;
  starts_.reserve(count + 1);
  for (uint32_t i = 0; i < count; ++i)
    starts_.push_back(ConsumeLengthPrefixed(page).data() - page_);
  starts_.push_back(page.data() - page_ + sizeof(uint32_t));
}

std::unique_ptr<ValueDecoder> NewValueDecoder(Encoding encoding, const Type& type,
                                              std::string_view bytes,
                                              const DictionaryValues* dictionary) {
  const PhysicalType physical = type.physical_type;
  switch (encoding) {
    case Encoding::kPlain:
      if (physical == PhysicalType::kBool) return std::make_unique<PlainBoolDecoder>(bytes);
      return std::make_unique<PlainDecoder>(bytes, type.width);
    case Encoding::kPlainDictionary:
    case Encoding::kDictionary:
      if (dictionary == nullptr) ThrowCorruptFileError("a page lacks its dictionary");
      return std::make_unique<IndexDecoder>(bytes, *dictionary);
    case Encoding::kRle:
      if (physical != PhysicalType::kBool) break;
      return std::make_unique<RleBoolDecoder>(bytes);
    case Encoding::kDeltaBinaryPacked:
      if (physical != PhysicalType::kInt32 && physical != PhysicalType::kInt64) break;
      return std::make_unique<DeltaIntegerDecoder>(bytes, type.width);
    case Encoding::kDeltaLengthByteArray:
      if (physical != PhysicalType::kBytes) break;
      return std::make_unique<DeltaLengthDecoder>(bytes);
    case Encoding::kDeltaByteArray:
      if (physical != PhysicalType::kBytes && physical != PhysicalType::kFixed) break;
      return std::make_unique<DeltaPrefixDecoder>(bytes, type.width);
    case Encoding::kByteStreamSplit:
      if (physical == PhysicalType::kBool || physical == PhysicalType::kBytes) break;
      return std::make_unique<ByteStreamSplitDecoder>(bytes, type.width);
    case Encoding::kBitPacked:
      break;
  }
  throw ReadError(fmt::format("unsupported page encoding {} for physical type {}",
                              static_cast<int32_t>(encoding), static_cast<int32_t>(physical)));
}

}  // namespace faro::table::parquet
