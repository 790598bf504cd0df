#pragma once

#include <deque>
#include <future>
#include <thread>
#include <vector>

#include "common/fs/file_system.h"

namespace faro::s3 {

struct Range {
  InputFile file;
  uint64_t offset;
  uint64_t length;
};

// Reads objects for one task, and hides request latency by prefetching the `expected` ranges in
// order. Random access wastes little: the number of blocks in flight starts at 2 and grows only as
// blocks are consumed, and no block is requested twice. Not thread-safe.
class ReadAhead {
 public:
  ReadAhead(std::vector<Range> expected, std::stop_token stop);
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;
  ~ReadAhead() { DropBlocks(blocks_.size()); }

  // Fills `buffer` from `offset` in `file`. The read must not extend past the end of the object.
  void Read(const InputFile& file, uint64_t offset, std::span<char> buffer);

 private:
  // A position in `expected_`.
  struct Cursor {
    size_t range = 0;
    uint64_t offset = 0;  // The offset in the range's file.
  };
  struct Block {
    const InputFile* file;
    uint64_t offset;
    uint32_t length;
    std::shared_future<std::string> bytes;
    std::jthread thread;
  };

  // Copies the prefetched bytes at `offset` to `buffer`, and returns their count.
  size_t CopyFromBlocks(const InputFile& file, uint64_t offset, std::span<char> buffer);
  // Restarts prefetching at `offset`, if a read there appears to start a long sequential read.
  void RestartPrefetchAt(const InputFile& file, uint64_t offset);
  void RequestMoreBlocks();
  void DropBlocks(size_t count);

  std::vector<Range> expected_;
  const std::stop_token stop_;
  Cursor unrequested_;
  std::deque<Block> blocks_;
  size_t target_block_count_ = 0;
  // The file and end offset of the latest read.
  std::string last_path_;
  uint64_t last_end_ = 0;
};

}  // namespace faro::s3
