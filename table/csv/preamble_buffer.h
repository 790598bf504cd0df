#pragma once

#include <memory>
#include <optional>
#include <string>

#include "faro/csv.h"

namespace faro::table {

// Buffers the start of a file, so that it can be parsed in several ways. Retains about a megabyte,
// and rereads any other bytes on demand. A returned view is valid until the next call.
class PreambleBuffer {
 public:
  static constexpr size_t kMaxViewSize = 128 << 10;

  explicit PreambleBuffer(const FileRange& file_range)
      : file_range_(file_range), file_(file_range.Open(0)) {}

  // Returns `size` bytes at `offset`, or fewer at the end of the file. `size` is at most
  // kMaxViewSize.
  std::string_view ReadAt(uint64_t offset, size_t size);
  std::string CopyBytes(uint64_t from, uint64_t to);
  // Returns the line at `offset` with its terminator, or the first kMaxViewSize bytes of a longer
  // line.
  std::string_view ReadLineAt(uint64_t offset, char line_end);
  // Returns the offset `count` lines after `offset`, or the end of the file.
  uint64_t SkipLines(uint64_t offset, uint64_t count, char line_end);
  std::unique_ptr<CsvReader> OpenCsvReader(uint64_t offset, CsvDialect dialect,
                                           uint64_t max_record);

  // If the file is not delimited text, returns a description of its format and a remedy.
  std::optional<std::string> DetectOtherFormat();
  // Returns the first line terminator outside quotes or, if there is none, the first one in the
  // file.
  std::string DetectLineTerminator(bool quotes);

 private:
  const FileRange& file_range_;
  std::unique_ptr<ByteStream> file_;  // Positioned after `buffer_`; null at the end of the file.
  uint64_t buffer_offset_ = 0;
  std::string buffer_;
};

}  // namespace faro::table
