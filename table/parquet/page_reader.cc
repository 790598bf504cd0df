#include "table/parquet/page_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace faro::table::parquet {
namespace {

uint32_t GetLevelBitWidth(uint8_t max_level) { return std::bit_width(max_level); }

// Consumes the levels of a version 1 data page, whose header does not declare their size.
RleDecoder ConsumeLevels(std::string_view& body, Encoding encoding, uint8_t max_level,
                         uint64_t entry_count) {
  if (max_level == 0) return {};
  const uint32_t width = GetLevelBitWidth(max_level);
  if (encoding == Encoding::kRle) return {ConsumeLengthPrefixed(body), width};
  if (encoding != Encoding::kBitPacked) {
    ThrowCorruptFileError(
        fmt::format("a page has level encoding {}; expected 3 (RLE) or 4 (BIT_PACKED)",
                    static_cast<int32_t>(encoding)));
  }
  return RleDecoder::FromBitPackedLevels(ConsumeBytes(body, (entry_count * width + 7) / 8), width);
}

}  // namespace

size_t SharedReaderState::ComputeWindowSize(size_t column_count) {
  return std::clamp(4 * kMiB / std::max<size_t>(column_count, 1), kKiB, kMiB);
}

PageReader::PageReader(SharedReaderState& shared, const Node& leaf)
    : shared_(shared),
      leaf_(leaf),
      range_(shared.file, SharedReaderState::ComputeWindowSize(shared.column_count)) {}

void PageReader::Start(const Chunk& chunk) {
  range_.Start(chunk.offset, chunk.offset + chunk.size, shared_.footer.offset);
  codec_ = chunk.codec;
  remaining_entries_ = chunk.entry_count;
  peeked_header_.reset();
  dictionary_.reset();
}

uint64_t PageReader::SkipPages(uint64_t max_entries) {
  uint64_t skipped = 0;
  while (skipped < max_entries) {
    const PageHeader header = PeekDataPageHeader();
    if (header.entry_count > max_entries - skipped) break;
    peeked_header_.reset();
    range_.Skip(header.size);
    remaining_entries_ -= header.entry_count;
    skipped += header.entry_count;
  }
  return skipped;
}

PageReader::Page PageReader::Next() {
  const PageHeader header = PeekDataPageHeader();
  peeked_header_.reset();
  remaining_entries_ -= header.entry_count;
  std::string_view body = ReadBody(header, page_);

  Page page{.entry_count = header.entry_count, .encoding = header.encoding};
  if (header.kind == PageHeader::Kind::kDataV2) {
    page.repetitions = {ConsumeBytes(body, header.repetitions_size),
                        GetLevelBitWidth(leaf_.repetition_level)};
    page.definitions = {ConsumeBytes(body, header.definitions_size),
                        GetLevelBitWidth(leaf_.definition_level)};
  } else {
    page.repetitions =
        ConsumeLevels(body, header.repetition_encoding, leaf_.repetition_level, header.entry_count);
    page.definitions =
        ConsumeLevels(body, header.definition_encoding, leaf_.definition_level, header.entry_count);
  }
  page.values = body;
  return page;
}

const PageHeader& PageReader::PeekDataPageHeader() {
  if (remaining_entries_ == 0)
    ThrowCorruptFileError("the column has fewer rows than the footer declares");
  while (!peeked_header_) {
    const PageHeader header = ReadPageHeader(range_);
    if (header.kind == PageHeader::Kind::kDictionary) {
      const bool is_plain =
          header.encoding == Encoding::kPlain || header.encoding == Encoding::kPlainDictionary;
      if (dictionary_ || !is_plain) {
        ThrowCorruptFileError(
            fmt::format("a dictionary page with encoding {} is a duplicate or is not PLAIN",
                        static_cast<int32_t>(header.encoding)));
      }
      dictionary_.emplace(leaf_.type, ReadBody(header, dictionary_page_), header.entry_count);
    } else if (header.is_data() && header.entry_count > 0) {
      if (header.entry_count > remaining_entries_) {
        ThrowCorruptFileError(
            fmt::format("a page has {} values, but the footer declares only {} more",
                        header.entry_count, remaining_entries_));
      }
      peeked_header_ = header;
    } else {
      range_.Skip(header.size);
    }
  }
  return *peeked_header_;
}

std::string_view PageReader::ReadBody(const PageHeader& header, Buffer& buffer) {
  const std::string_view raw_body = range_.ReadView(header.size, shared_.compressed_buffer);
  if (header.checksum && *header.checksum != ComputeCrc32(raw_body)) {
    ThrowCorruptFileError(fmt::format("a page has checksum {:08x}; expected {:08x}",
                                      ComputeCrc32(raw_body), *header.checksum));
  }
  ResizeBuffer(buffer, header.uncompressed_size);
  const size_t levels_size =
      raw_body.copy(buffer.data(), header.repetitions_size + header.definitions_size);
  DecompressPage(header.is_compressed ? codec_ : Codec::kNone, raw_body.substr(levels_size),
                 {buffer.data() + levels_size, header.uncompressed_size - levels_size});
  return {buffer.data(), header.uncompressed_size};
}

void PageReader::ResizeBuffer(Buffer& buffer, size_t size) {
  if (size <= buffer.size() && buffer.size() <= 2 * size + 64 * kKiB) return;
  shared_.buffered_bytes += size - buffer.size();
  if (shared_.buffered_bytes > kMaxPageMemory) {
    throw ReadError(fmt::format(
        "buffering one page per column requires more than {} GiB; select fewer with --columns",
        kMaxPageMemory / kGiB));
  }
  buffer.Resize(size);
}

}  // namespace faro::table::parquet
