#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "common/base/bytes.h"
#include "engine/arena.h"

namespace faro::engine {

// Distributes entries to partitions as they are added. Partitions allocate chunks from the front of
// one arena, so a skewed partition may use all of it.
template <class Entry>
class Buckets {
 public:
  Buckets(const Arena& arena, uint32_t partitions)
      : pool_(arena.data<Entry>()),
        chunk_size_(ComputeChunkSize(arena.size(), partitions)),
        tails_(partitions) {}

  // Appends `entry` to `partition`. Returns false if that would use more than the first `limit`
  // bytes of the arena.
  bool Push(uint32_t partition, const Entry& entry, size_t limit) {
    Tail& tail = tails_[partition];
    if (tail.next == tail.end) [[unlikely]] {
      if (used_bytes() + chunk_size_ * sizeof(Entry) > limit) return false;
      tail.next = GetChunk(chunk_partitions_.size());
      tail.end = tail.next + chunk_size_;
      chunk_partitions_.push_back(partition);
    }
    *tail.next++ = entry;
    return true;
  }

  size_t used_bytes() const { return chunk_partitions_.size() * chunk_size_ * sizeof(Entry); }

  // Empties the buckets. Returns each partition's entries, contiguous and in insertion order. The
  // spans are valid until the next Push.
  std::vector<std::span<Entry>> TakePartitions() {
    std::vector<uint32_t> next_chunk_index(tails_.size() + 1);
    for (const uint32_t chunk_partition : chunk_partitions_)
      ++next_chunk_index[chunk_partition + 1];
    std::partial_sum(next_chunk_index.begin(), next_chunk_index.end(), next_chunk_index.begin());

    std::vector<std::span<Entry>> partitions;
    partitions.reserve(tails_.size());
    for (size_t i = 0; i < tails_.size(); ++i) {
      const Tail tail = std::exchange(tails_[i], {});
      partitions.emplace_back(GetChunk(next_chunk_index[i]),
                              GetChunk(next_chunk_index[i + 1]) - (tail.end - tail.next));
    }

    std::vector<uint32_t> target_indexes = std::exchange(chunk_partitions_, {});
    for (uint32_t& target_index : target_indexes) target_index = next_chunk_index[target_index]++;
    for (uint32_t chunk = 0; chunk < target_indexes.size(); ++chunk) {
      while (target_indexes[chunk] != chunk) {
        const uint32_t target_index = target_indexes[chunk];
        std::swap_ranges(GetChunk(chunk), GetChunk(chunk + 1), GetChunk(target_index));
        std::swap(target_indexes[chunk], target_indexes[target_index]);
      }
    }
    return partitions;
  }

 private:
  struct Tail {
    Entry* next = nullptr;
    Entry* end = nullptr;
  };

  // Returns the entries per chunk, such that partly filled chunks waste at most an eighth of the
  // arena, and a small task touches few of its pages.
  static size_t ComputeChunkSize(size_t arena_size, uint32_t partitions) {
    const size_t max_chunk_size = std::clamp<size_t>(kMiB / sizeof(Entry) / partitions, 64, 2048);
    return std::clamp<size_t>(arena_size / sizeof(Entry) / 8 / partitions, 1, max_chunk_size);
  }

  Entry* GetChunk(size_t index) const { return pool_ + index * chunk_size_; }

  Entry* pool_;
  size_t chunk_size_;
  std::vector<Tail> tails_;
  std::vector<uint32_t> chunk_partitions_;  // The partition of each chunk in use.
};

}  // namespace faro::engine
