#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "common/base/buffer.h"
#include "faro/file_ranges.h"

namespace faro::table::parquet {

// Random access to the file of a FileRange. Each read may be an S3 request, and leaves no stream
// open.
class FileBytes {
 public:
  explicit FileBytes(const FileRange& file_range) : file_range_(&file_range) {}

  // Switches to another FileRange of the same file.
  void Rebind(const FileRange& file_range) { file_range_ = &file_range; }
  const FileRange& file_range() const { return *file_range_; }

  // Fetches the range at once, and serves reads within it from memory until the next call.
  void Prefetch(uint64_t offset, uint64_t size);
  // Fills `output` from `offset`. Throws ReadError if the file ends first.
  void Read(uint64_t offset, std::span<char> output) const;

 private:
  bool IsPrefetched(uint64_t offset, uint64_t size) const;

  const FileRange* file_range_;
  uint64_t fetched_offset_ = 0;
  std::string fetched_;
};

// Reads a byte range of a file sequentially through a window buffer. All methods throw ReadError
// for a read past the limit.
class RangeReader {
 public:
  RangeReader(const FileBytes& file, size_t window_size) : file_(file), window_size_(window_size) {}

  // Starts reading at `offset`. Read-ahead stops at `end`, but reads may continue up to `limit`,
  // because some writers declare a chunk's end too early.
  void Start(uint64_t offset, uint64_t end, uint64_t limit);

  void Read(std::span<char> output);
  // Returns the next `size` bytes, valid until the next call. If they exceed the window, they are
  // stored in `fallback_buffer`, which grows as needed.
  std::string_view ReadView(size_t size, Buffer& fallback_buffer);
  void Skip(uint64_t size);

  uint64_t remaining() const { return limit_ - next_offset_ + unread_.size(); }

 private:
  void CheckRemaining(uint64_t size) const;
  // Reads from the file until `unread_` has at least `size` bytes.
  void FillWindow(size_t size);

  const FileBytes& file_;
  size_t window_size_;
  Buffer window_;
  std::string_view unread_;
  uint64_t next_offset_ = 0;  // The file offset that follows `unread_`.
  uint64_t end_ = 0;
  uint64_t limit_ = 0;
  bool has_skipped_ = false;  // If true, the next page may be skipped too.
};

}  // namespace faro::table::parquet
