#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "common/base/buffer.h"
#include "table/parquet/footer.h"
#include "table/parquet/page_header.h"
#include "table/parquet/rle.h"
#include "table/parquet/value_decoders.h"

namespace faro::table::parquet {

// The state that the readers of a file's columns share.
struct SharedReaderState {
  // Returns the read-ahead size of each of `column_count` columns.
  static size_t ComputeWindowSize(size_t column_count);

  const FileBytes& file;
  const Footer& footer;
  size_t column_count = 0;
  Buffer compressed_buffer{0};  // For a page that exceeds its column's window.
  uint64_t buffered_bytes = 0;  // Total size of the buffers for decompressed pages.
  uint64_t row_size = 0;        // Size of the repeated leaves' entries for the current row.
};

// Reads a leaf's chunk one page at a time. All methods throw ReadError.
class PageReader {
 public:
  // A data page, valid until the next page is read.
  struct Page {
    uint32_t entry_count = 0;
    RleDecoder repetitions;
    RleDecoder definitions;
    Encoding encoding = Encoding::kPlain;
    std::string_view values;
  };

  PageReader(SharedReaderState& shared, const Node& leaf);

  void Start(const Chunk& chunk);
  uint64_t remaining_entries() const { return remaining_entries_; }

  // Skips whole pages while their total entry count is at most `max_entries`. Returns that total.
  uint64_t SkipPages(uint64_t max_entries);
  // Reads the next data page, which has at least one entry.
  Page Next();
  // Null if the chunk has no dictionary.
  const DictionaryValues* dictionary() const { return dictionary_ ? &*dictionary_ : nullptr; }

 private:
  // Reads up to the header of the next non-empty data page, and leaves its body unread.
  const PageHeader& PeekDataPageHeader();
  std::string_view ReadBody(const PageHeader& header, Buffer& buffer);
  void ResizeBuffer(Buffer& buffer, size_t size);

  SharedReaderState& shared_;
  const Node& leaf_;
  RangeReader range_;
  Codec codec_ = Codec::kNone;
  uint64_t remaining_entries_ = 0;
  std::optional<PageHeader> peeked_header_;
  Buffer page_;
  Buffer dictionary_page_;
  std::optional<DictionaryValues> dictionary_;
};

}  // namespace faro::table::parquet
