#include "table/parquet/chunk_writer.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "table/parquet/codecs.h"
#include "table/parquet/rle.h"

namespace faro::table::parquet {
namespace {

std::span<const uint8_t> ViewAsUint8(const Bytes& bytes) {
  return {reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()};
}

void AppendLevels(const Bytes& levels, uint8_t max_level, Bytes& out) {
  if (max_level == 0) return;
  const size_t start = out.size();
  out.Extend(sizeof(uint32_t));
  EncodeRle(ViewAsUint8(levels), std::bit_width(max_level), out);
  StoreUnaligned(out.data() + start, static_cast<uint32_t>(out.size() - start - sizeof(uint32_t)));
}

// Inserts `prefix` in place, since one large value may use much of the memory budget.
void PrependBytes(std::string_view prefix, Bytes& bytes) {
  const size_t size = bytes.size();
  bytes.Extend(prefix.size());
  std::memmove(bytes.data() + prefix.size(), bytes.data(), size);
  prefix.copy(bytes.data(), prefix.size());
}

}  // namespace

void ChunkWriter::EndPage() {
  const auto entry_count = static_cast<uint32_t>(definitions_.size());
  written_.entry_count += entry_count;
  written_.null_count +=
      entry_count - std::ranges::count(ViewAsUint8(definitions_), leaf_.definition_level);

  buffers_.levels.Clear();
  AppendLevels(repetitions_, leaf_.repetition_level, buffers_.levels);
  AppendLevels(definitions_, leaf_.definition_level, buffers_.levels);
  const Encoding encoding = EncodeValues();
  PrependBytes(buffers_.levels.view(), values_);
  pages_.push_back(
      AppendCompressedPage({.entry_count = entry_count, .encoding = encoding}, values_.view()));

  repetitions_.Clear();
  definitions_.Clear();
  values_.Clear();
}

WrittenChunk ChunkWriter::WriteTo(Output& out) {
  if (dictionary_.size() > 0) {
    Page page = AppendCompressedPage(
        {.kind = PageHeader::Kind::kDictionary, .entry_count = dictionary_.size()},
        dictionary_.plain());
    written_.dictionary_size = page.header.size() + page.size;
    pages_.insert(pages_.begin(), std::move(page));
    bounds_.Add(dictionary_.plain());
  }
  for (const Page& page : pages_) {
    out.WriteHeader(page.header);
    out.WriteHeader(buffers_.bodies.view().substr(page.start, page.size));
  }
  written_.bounds = bounds_.Finish();
  return std::move(written_);
}

uint64_t ChunkWriter::GetMemoryUsage() const {
  return written_.size + pages_.capacity() * sizeof(Page) + dictionary_.GetMemoryUsage() +
         repetitions_.capacity() + definitions_.capacity() + values_.capacity();
}

Encoding ChunkWriter::EncodeValues() {
  if (values_.size() == 0) return Encoding::kPlain;
  Encoding encoding = Encoding::kPlain;
  buffers_.encoded.Clear();
  if (leaf_.type.physical_type == PhysicalType::kBool) {
    bounds_.Add(values_.view());
    PackBits(ViewAsUint8(values_), 1, buffers_.encoded);
  } else if (dictionary_.TryEncodePage(values_.view(), buffers_.indexes)) {
    encoding = Encoding::kDictionary;
    buffers_.encoded.AppendByte(dictionary_.index_width());
    EncodeRle<uint32_t>(buffers_.indexes, dictionary_.index_width(), buffers_.encoded);
  } else {
    bounds_.Add(values_.view());
    return encoding;
  }
  values_.Clear();
  values_.Append(buffers_.encoded.view());
  return encoding;
}

ChunkWriter::Page ChunkWriter::AppendCompressedPage(PageHeader header, std::string_view body) {
  const size_t start = buffers_.bodies.size();
  CompressPage(body, buffers_.bodies);
  const std::string_view compressed = buffers_.bodies.view().substr(start);
  header.size = compressed.size();
  header.uncompressed_size = body.size();
  header.checksum = ComputeCrc32(compressed);
  Page page{EncodePageHeader(header), start, compressed.size()};
  written_.size += page.header.size() + header.size;
  written_.uncompressed_size += page.header.size() + header.uncompressed_size;
  return page;
}

}  // namespace faro::table::parquet
