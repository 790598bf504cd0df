#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "common/base/buffer.h"
#include "common/base/error.h"
#include "common/fs/file_system.h"

namespace faro {

struct LineOptions {
  uint64_t max_record = 0;
  uint64_t skip_lines = 0;  // At the start of the file.
  size_t read_size = size_t{128} * 1024;
  bool allows_any_encoding = false;  // If true, a file with a UTF-16 byte order mark is read too.
};

// The records of a file that start within a range of its raw bytes.
struct InputFileRange {
  // The end offset in the file's content. UINT64_MAX for a compressed file, which is never split.
  uint64_t end() const;

  InputFile file;
  uint64_t offset = 0;
  uint64_t length = 0;
};

// Reads the lines that start within an InputFileRange, so that the ranges of a file yield each line
// once. A line ends at LF, CRLF, a single CR or the end of the file. A leading byte order mark is
// dropped. Content that is compressed or an archive is rejected.
class LineReader {
 public:
  // `files` and `file_range` must outlive the reader.
  LineReader(FileSystem& files, const InputFileRange& file_range, LineOptions options);

  // Returns the next lines without their terminators, valid until the next call. An empty span
  // means the end of the range.
  std::span<const std::string_view> Next();

  // Returns the offset of `line`, from the latest batch, in the file's content. The first line
  // starts at 0, even after a byte order mark.
  uint64_t GetLineOffset(std::string_view line) const {
    const uint64_t offset = buffer_offset_ + (line.data() - buffer_.data());
    return offset == bom_size_ ? 0 : offset;
  }
  size_t GetTerminatorSize(std::string_view line) const {
    const std::string_view remaining(line.end(), buffer_.data() + filled_);
    return remaining.starts_with("\r\n") ? 2 : !remaining.empty();
  }

 private:
  void Seek(uint64_t offset);
  // Skips `count` line terminators, or stops at the end of the range. Retains no skipped data.
  void SkipLines(uint64_t count);
  void RejectCompressedData();
  void SkipByteOrderMark();
  // Scans up to kScanSize more bytes, and stores at most `max_lines` lines that end there in
  // `lines_`.
  void ScanLines(size_t max_lines);
  // Drops the bytes before `line_start_` and reads more.
  void RefillBuffer();
  // Returns the end of the scannable bytes. A trailing CR is excluded until the next byte is read.
  size_t GetScanLimit() const;
  bool IsPastRangeEnd() const { return buffer_offset_ + line_start_ >= file_range_end_; }
  void CheckRecordLength(size_t start, size_t end);

  FileSystem& files_;
  const InputFile& file_;
  LineOptions options_;
  uint64_t file_range_end_;
  size_t bom_size_ = 0;

  std::unique_ptr<Source> source_;
  bool source_ended_ = false;
  Buffer buffer_;
  uint64_t buffer_offset_ = 0;  // The offset of buffer_[0] in the file's content.
  // In the buffer: line_start_ <= scanned_ <= filled_.
  size_t line_start_ = 0;
  size_t scanned_ = 0;
  size_t filled_ = 0;

  std::vector<uint32_t> terminator_offsets_;
  std::vector<std::string_view> lines_;
  size_t line_count_ = 0;
};

// Returns the 1-based number of the line that contains the byte at `offset`, by reading the file up
// to there. A corrupt archive yields invalid data before its checksum fails, so this reads 16 MiB
// further in an archive, and throws kBadInput if it detects corruption.
uint64_t ComputeLineNumber(FileSystem& files, const InputFile& file, uint64_t offset);

}  // namespace faro
