#pragma once

// A run is a sorted sequence of records, stored as blocks and terminated by an empty block. A block
// is a BlockHeader and its records. A record is two varints, the sizes of key and value, and then
// their bytes; in a block with a `key_width` it is just that many bytes of key.

#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>

#include "common/base/bytes.h"
#include "common/base/hash.h"
#include "common/base/run.h"

namespace faro {

inline constexpr uint16_t kUncompressedBlockVersion = 1;
inline constexpr uint16_t kCompressedBlockVersion = 2;  // The records are one zstd frame.

struct BlockHeader {
  uint64_t checksum;  // See ComputeBlockChecksum.
  uint32_t size;      // The byte size of the records, after any compression.
  uint32_t records;
  uint32_t sequence;  // The block's index in the run, to detect reordering.
  uint16_t version;
  uint16_t key_width;
};

// Returns the hash of all bytes of `block` after the checksum field.
inline uint64_t ComputeBlockChecksum(std::string_view block) {
  return HashBytes(block.substr(sizeof(BlockHeader::checksum)));
}

// A non-owning view of a record. At least 16 readable bytes follow the record.
struct RecordView {
  const char* data;
  uint32_t key_size;
  uint32_t value_size;

  std::string_view key() const { return {data, key_size}; }
  std::string_view value() const { return {data + key_size, value_size}; }
  const char* end() const { return data + key_size + value_size; }
};

inline size_t ComputeEncodedSize(std::string_view key, std::string_view value) {
  return GetVarintSize(key.size()) + GetVarintSize(value.size()) + key.size() + value.size();
}

inline void EncodeRecord(char* out, std::string_view key, std::string_view value) {
  out = StoreVarint(StoreVarint(out, key.size()), value.size());
  key.copy(out, key.size());
  value.copy(out + key.size(), value.size());
}

[[gnu::always_inline]] inline RecordView DecodeRecord(const char* in) {
  RecordView record{};
  record.data = LoadVarint(LoadVarint(in, record.key_size), record.value_size);
  return record;
}

// Thrown if a run's bytes differ from those that were written.
struct CorruptRun : std::runtime_error {
  CorruptRun(const std::string& message, uint64_t producer_attempt)
      : std::runtime_error(message), map_attempt(producer_attempt) {}
  uint64_t map_attempt;
};

}  // namespace faro
