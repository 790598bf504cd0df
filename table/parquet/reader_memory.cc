#include "table/parquet/reader_memory.h"

#include <algorithm>

#include "table/parquet/row_cursor.h"

namespace faro::table::parquet {
namespace {

// Most writers end a page at about this size.
constexpr uint64_t kTypicalPageSize = kMiB;

struct PageSizes {
  uint64_t uncompressed = 0;  // The dictionary page plus one data page.
  uint64_t compressed = 0;    // The larger of those two pages.
};

PageSizes EstimatePageSizes(const FileBytes& file, const Footer& footer, const Chunk& chunk) {
  if (chunk.uncompressed_size <= kTypicalPageSize) return {chunk.uncompressed_size, chunk.size};
  RangeReader range(file, 4 * kKiB);
  range.Start(chunk.offset, chunk.offset + chunk.size, footer.offset);
  try {
    const PageHeader first = ReadPageHeader(range);
    if (first.is_data()) return {first.uncompressed_size, first.size};
    range.Skip(first.size);
    const PageHeader second = ReadPageHeader(range);
    // The dictionary also needs an offset per entry, and plain pages may follow the
    // dictionary-encoded ones.
    const uint64_t dictionary =
        first.uncompressed_size + uint64_t{first.entry_count} * sizeof(uint32_t);
    return {dictionary + std::max<uint64_t>(second.uncompressed_size, kTypicalPageSize),
            std::max(first.size, second.size)};
  } catch (const ReadError&) {
    return {};  // The map task that reads the chunk reports the error with the column's name.
  }
}

}  // namespace

uint64_t EstimateReaderMemory(const FileBytes& file, const Footer& footer,
                              std::span<const uint32_t> leaves) {
  uint64_t memory =
      footer.leaves.size() * (2 * sizeof(Node) + footer.groups.size() * sizeof(Chunk)) +
      footer.groups.size() * sizeof(RowGroup) +
      std::min(RowCursor::kMaxPrefetchSize, footer.offset);
  if (footer.groups.empty()) return memory;
  uint64_t max_compressed_size = 0;
  for (const uint32_t leaf : leaves) {
    const auto get_uncompressed_size = [&](const RowGroup& group) {
      return group.chunks[leaf].uncompressed_size;
    };
    const Chunk& chunk =
        std::ranges::max_element(footer.groups, {}, get_uncompressed_size)->chunks[leaf];
    const PageSizes pages = EstimatePageSizes(file, footer, chunk);
    memory += pages.uncompressed + LeafReader::EstimateBatchMemory(leaves.size()) +
              std::min<uint64_t>(SharedReaderState::ComputeWindowSize(leaves.size()), chunk.size);
    max_compressed_size = std::max(max_compressed_size, pages.compressed);
  }
  return memory + max_compressed_size;
}

}  // namespace faro::table::parquet
