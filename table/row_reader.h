#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "faro/file_ranges.h"
#include "faro/stream.h"
#include "table/row.h"
#include "table/schema.h"

namespace faro::table {

// Reads the rows that start in a file range, for one range after another. Each range needs the
// metadata from its format's prescan, unless it is a sample. A sample's rows are approximate: about
// as many as its bytes contain, and independent of what was read before.
class RowReader : public Stream<RowReader, const Row> {
 public:
  enum class ReadLimit { kFileRangeEnd, kFileEnd };

  struct FileRangeInfo {
    bool is_at_file_start = false;  // No row of the file precedes the range.
    // Notes for the user on what was inferred about the file. Set only for its first range.
    std::span<const std::string> notes;
  };

  // Counts of rows that are not records. Each such row is counted once over all ranges of a file.
  struct SkippedRows {
    uint64_t titles = 0;
    uint64_t blank = 0;
    uint64_t comments = 0;
    uint64_t repeated_headers = 0;
    uint64_t suspect = 0;  // Skipped because of --suspect-rows skip.
  };

  virtual ~RowReader() = default;

  // Open and Advance throw BadInput, with the location, if the file is not in this format. The
  // range must remain valid until the next Open, which must not use the previous range or its
  // streams.
  virtual FileRangeInfo Open(const FileRange& file_range, ReadLimit read_limit) = 0;
  virtual bool Advance() = 0;

  // Returns "FILE:LINE" for the current row, for a message. May read the file up to that row.
  virtual std::string FormatLocation() const = 0;
  // Returns the current row as a line of text with every column, for the file of rejected records.
  virtual std::string_view GetLineText() { return row_.bytes; }

  const Row& current() const { return row_; }
  // The schema of the open range's file. It has no columns if the file is empty.
  const Schema& schema() const { return schema_; }
  // The totals over all ranges read so far.
  const SkippedRows& skipped() const { return skipped_; }

 protected:
  Row row_;
  Schema schema_;
  SkippedRows skipped_;
};

}  // namespace faro::table
