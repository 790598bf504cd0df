#pragma once

// A map task's input as bytes, for records that are not lines.

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "faro/lines.h"

namespace faro {

class ByteStream {
 public:
  virtual ~ByteStream() = default;
  // Returns the number of bytes read, or 0 at the end of the stream.
  virtual size_t Read(std::span<char> buffer) = 0;
};

// The records of one file that start in [begin, end). Offsets refer to the decompressed content; a
// compressed file is always a single range.
class FileRange {
 public:
  std::string_view input;  // The name of the input that contains the file.
  std::string_view name;   // The file name as the user specified it.
  std::string_view path;
  uint64_t file_size = 0;  // The raw size, before decompression.
  uint64_t begin = 0;
  uint64_t end = 0;
  bool is_last = false;    // Whether this is the file's last range.
  bool is_sample = false;  // Read only to sample keys; has no range_metadata.
  bool is_output = false;  // The job's result will replace the file.
  std::string_view range_metadata;
  // The user's --max-record and --skip-lines.
  uint64_t max_record = 0;
  uint64_t skip_lines = 0;
  uint32_t file_index = 0;  // The file's index among all the job's files.
  // The number of NAME=VALUE directories directly above the file; see
  // JobOptions::reads_partition_directories.
  uint32_t partition_directories = 0;

  // Opens a stream from `offset` to the end of the file, regardless of `end`.
  virtual std::unique_ptr<ByteStream> Open(uint64_t offset) const = 0;
  // Returns "FILE:LINE" for `offset`. Reads the file up to `offset`, so use it only for errors.
  virtual std::string FormatLocation(uint64_t offset) const = 0;
  // Returns an opaque identifier of the file, which Task::FormatLocation accepts in any task of the
  // job.
  virtual std::string GetFileHandle() const { return ""; }

 protected:
  ~FileRange() = default;
};

// The file ranges of a split. Iterate over the ranges, or over lines(), which starts in the current
// range.
class FileRanges : public Stream<FileRanges, const FileRange, true> {
 public:
  virtual Lines& lines() = 0;

  virtual bool Advance() = 0;
  virtual const FileRange& current() const = 0;

 protected:
  ~FileRanges() = default;
};

// The records of a split whose files have fixed-width records.
class FixedRecords : public BatchStream<std::string_view> {
 public:
  // The current record's file name as the user specified it, and its 1-based number in that file.
  virtual std::string_view file() const = 0;
  virtual uint64_t number() const = 0;

 protected:
  ~FixedRecords() = default;
};

}  // namespace faro
