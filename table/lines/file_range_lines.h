#pragma once

// Code shared by the formats that have one record per line.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "faro/file_ranges.h"
#include "table/lines/line_splitter.h"
#include "table/row_reader.h"

namespace faro::table {

// Reads the lines that start in a file range, except blank lines and those that --skip-lines skips.
// Lines end in LF or CRLF, or in CR if the first line does. Any line may start with a byte order
// mark, as in concatenated files.
class FileRangeLines {
 public:
  // Describes the bytes before a file's first record.
  struct Preamble {
    bool has_records = false;
    bool has_byte_order_mark = false;
    uint64_t first_record = 0;  // A file offset.
    uint64_t blank_lines = 0;
    std::string_view line_terminator = "\n";
  };

  // Returns a hint to append to the error about an oversized line that begins with `start`.
  using HintFunction = std::string_view (*)(std::string_view start);

  explicit FileRangeLines(HintFunction get_hint = nullptr) : get_hint_(get_hint) {}

  // Open and Advance throw BadInput if the file is compressed or UTF-16, or if a line is too long.
  // The range must remain valid until the next Open.
  void Open(const FileRange& file_range, RowReader::ReadLimit read_limit);
  bool Advance();

  // The current line with a terminator, and without a byte order mark.
  std::string_view bytes() const { return bytes_; }
  // The current line without its terminator and surrounding blanks. Buffer::kPadding readable bytes
  // follow it.
  std::string_view text() const { return text_; }
  uint64_t offset() const { return offset_; }

  const FileRange& file_range() const { return *file_range_; }
  const Preamble& preamble() const { return preamble_; }
  // The total over all ranges read so far.
  uint64_t blank_lines() const { return blank_lines_; }

 private:
  void ReadPreamble();
  // Advances to the next line, even if it is blank.
  bool ReadLine();

  HintFunction get_hint_;
  const FileRange* file_range_ = nullptr;
  std::optional<std::string> path_;  // The file that `preamble_` describes.
  Preamble preamble_;
  uint64_t end_ = 0;  // Lines that start at or after this offset are not read.
  LineSplitter splitter_;

  std::string_view bytes_;
  std::string_view text_;
  uint64_t offset_ = 0;
  uint64_t blank_lines_ = 0;
};

// Returns the first byte of the prescan metadata for the range that `lines` has open.
char EncodePreambleKind(const FileRangeLines& lines);

// Returns TablePlan::header for range metadata that starts with the byte from EncodePreambleKind,
// or nullopt if no file has a record.
std::optional<std::string> BuildPlanHeader(std::span<const std::string> range_metadata_list);

}  // namespace faro::table
