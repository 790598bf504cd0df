#pragma once

#include <cstdint>
#include <map>
#include <string_view>

#include "common/base/buffer.h"
#include "common/base/file.h"
#include "engine/run_format.h"

namespace faro {

// The files of one merge. The first kMaxOpen stay open, and any other is opened for each read, so
// the number of runs is not bounded by the file descriptor limit.
class RunFiles {
 public:
  size_t ReadAt(const std::string& path, uint64_t offset, std::span<char> destination);

 private:
  static constexpr size_t kMaxOpen = 16;

  std::map<std::string, File> open_files_;
};

// Reads a run block by block, and verifies each block before exposing its records. Throws
// CorruptRun.
class RunReader {
 public:
  // `files` must outlive the reader.
  RunReader(Run run, RunFiles& files);

  // Moves to the first record of the next block, if there is one. Invalidates all earlier views.
  bool NextBlock();

  // Moves to the block's next record, if there is one. Earlier views stay valid.
  bool NextInBlock() {
    if (next_ == block_end_) return false;
    record_ = key_width_ != 0 ? RecordView{next_, key_width_, 0} : DecodeRecord(next_);
    const size_t size = size_t{record_.key_size} + record_.value_size;
    if (record_.data > block_end_ || size > static_cast<size_t>(block_end_ - record_.data))
        [[unlikely]] {
      ThrowCorruptRunError("a record overruns its block");
    }
    next_ = record_.end();
    return true;
  }

  const RecordView& record() const { return record_; }

 private:
  void ReadAt(uint64_t position, size_t size, char* destination) const;
  [[noreturn]] void ThrowCorruptRunError(std::string_view cause) const;

  RecordView record_{};
  const char* next_ = nullptr;
  const char* block_end_ = nullptr;
  uint32_t key_width_ = 0;

  Run run_;
  RunFiles* files_;
  Buffer buffer_;              // The current block.
  BlockHeader next_header_{};  // Read together with the preceding block.
  uint64_t position_ = 0;      // The offset of the next block within the run.
  uint64_t records_ = 0;
  uint32_t sequence_ = 0;
};

}  // namespace faro
