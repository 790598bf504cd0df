#pragma once

#include <hwy/contrib/sort/vqsort.h>

#include <array>
#include <concepts>

#include "engine/buckets.h"
#include "engine/config.h"
#include "engine/map_output_file.h"
#include "engine/run_writer.h"

namespace faro::engine {

// The sort buffer for records that are only a short key of fixed width. Keys are sorted as plain
// integers. The sort need not be stable, because equal records are identical.
template <class Word>  // uint64_t or hwy::uint128_t.
class KeyBuffer {
 public:
  KeyBuffer(const Config& config, uint32_t partitions)
      : width_(config.key_width), arena_(config.memory.sort_buffer), keys_(arena_, partitions) {}

  // Returns false if the buffer is full.
  bool Add(uint32_t partition, std::string_view key, std::string_view /*value*/) {
    std::array<char, sizeof(Word)> bytes{};
    if (width_ == sizeof(Word)) {
      std::memcpy(bytes.data(), key.data(), sizeof(Word));
    } else {
      std::memcpy(bytes.data(), key.data(), width_);
    }
    return keys_.Push(partition, ReverseBytes(std::bit_cast<Word>(bytes)), arena_.size());
  }

  bool empty() const { return keys_.used_bytes() == 0; }

  // Writes a sorted run for each partition to `writer`, and clears the buffer.
  Spill SortInto(RunWriter& writer) {
    Spill spill;
    for (const std::span<Word> keys : keys_.TakePartitions()) {
      sorter_(keys.data(), keys.size(), hwy::SortAscending());
      for (const Word& key : keys) StoreUnaligned(writer.Append(width_), ReverseBytes(key));
      spill.push_back(writer.EndRun());
    }
    return spill;
  }

 private:
  static Word ReverseBytes(const Word& word) {
    if constexpr (std::same_as<Word, uint64_t>) {
      return __builtin_bswap64(word);
    } else {
      return {.lo = __builtin_bswap64(word.hi), .hi = __builtin_bswap64(word.lo)};
    }
  }

  size_t width_;
  Arena arena_;
  Buckets<Word> keys_;
  hwy::Sorter sorter_;
};

}  // namespace faro::engine
