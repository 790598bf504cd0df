#pragma once

#include <cstdint>
#include <string_view>

#include "common/base/buffer.h"
#include "common/base/file.h"
#include "engine/config.h"
#include "engine/run_format.h"

namespace faro {

// Writes runs sequentially to a new file. The file is not synced, because a lost run is recomputed.
class RunWriter {
 public:
  RunWriter(const fs::path& path, const engine::Config& config);

  // A record larger than a block gets a block of its own.
  void Add(std::string_view key, std::string_view value) {
    if (key_width_ != 0) {
      key.copy(Append(key_width_), key_width_);
    } else if (key.size() + value.size() > kMaxBufferedRecordSize) [[unlikely]] {
      WriteThrough(key, value);
    } else {
      EncodeRecord(Append(ComputeEncodedSize(key, value)), key, value);
    }
  }

  void Add(const RecordView& record) {
    if (key_width_ != 0) {
      std::memcpy(Append(key_width_), record.data, 16);
    } else {
      const size_t size = size_t{record.key_size} + record.value_size;
      if (size > kMaxBufferedRecordSize) [[unlikely]]
        return WriteThrough(record.key(), record.value());
      char* out = Append(GetVarintSize(record.key_size) + GetVarintSize(record.value_size) + size);
      out = StoreVarint(StoreVarint(out, record.key_size), record.value_size);
      std::memcpy(out, record.data, size);
    }
  }

  // Allocates `size` bytes for one encoded record. The caller may overwrite up to 16 bytes beyond
  // them.
  char* Append(size_t size) {
    if (used_ + size > block_end_) [[unlikely]] {
      StartBlock(size);
    }
    ++block_records_;
    used_ += size;
    return buffer_.data() + used_ - size;
  }

  // Ends the run of the records added since the last call. An empty run occupies no bytes.
  RunExtent EndRun();

  // Writes out the runs that have ended, so that they can be read. No run may be open.
  void Flush();
  // Writes out what is buffered, then `trailer`, and closes the file.
  void Finish(std::string_view trailer = {});

  // A hash of all blocks written. It is equal for equal records in equal runs.
  uint64_t digest() const { return digest_; }

 private:
  static constexpr size_t kMaxBufferedRecordSize = kMiB;

  // Writes a record as a block of its own, without making a copy of it.
  void WriteThrough(std::string_view key, std::string_view value);
  void StartBlock(size_t first_record_size);
  void SealBlock();
  BlockHeader MakeNextHeader(size_t record_bytes, uint32_t records);
  void UpdateRunStatistics(const BlockHeader& header, size_t record_bytes);

  File file_;
  size_t block_size_;
  uint16_t key_width_;
  bool compresses_;
  uint64_t digest_ = 0;

  // Contains the sealed blocks, then the open block from `block_start_` to `used_`.
  Buffer buffer_;
  uint64_t buffer_offset_ = 0;
  size_t block_start_ = 0;
  size_t used_ = 0;
  size_t block_end_ = 0;  // The open block's limit in `buffer_`; 0 if none is open.
  uint32_t block_records_ = 0;
  uint32_t sequence_ = 0;
  RunExtent run_;
};

}  // namespace faro
