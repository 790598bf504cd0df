#include "table/parquet/footer.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "common/fs/decompress.h"
#include "faro/errors.h"
#include "table/compression.h"
#include "table/parquet/arrow_schema.h"
#include "table/parquet/json_metadata.h"
#include "table/parquet/schema_elements.h"
#include "table/parquet/thrift_io.h"

namespace faro::table::parquet {
namespace {

constexpr std::string_view kEncryptedMagic = "PARE";
constexpr uint64_t kTailSize = sizeof(uint32_t) + kMagic.size();
constexpr uint64_t kMaxRows = uint64_t{1} << 62;

[[noreturn]] void ThrowEncryptedFileError() {
  throw ReadError("the file is encrypted; Parquet encryption is not supported");
}

[[noreturn]] void ThrowCompressedFileError(std::string_view file_name) {
  throw ReadError(fmt::format(
      "Parquet is not read from a .{} file; decompress it, or if only its pages are compressed, "
      "rename it",
      GetCompressionFromName(file_name)));
}

[[noreturn]] void ThrowMissingFooterError(const FileBytes& file) {
  std::string start(std::min<uint64_t>(kMagic.size(), file.file_range().file_size), '\0');
  file.Read(0, start);
  if (start.empty()) throw ReadError("the file is empty; expected a Parquet header and footer");
  if (start == kEncryptedMagic) ThrowEncryptedFileError();
  if (start == kMagic) throw ReadError("the file is truncated: the Parquet footer is missing");
  if (!GetCompressionFromName(file.file_range().name).empty())
    ThrowCompressedFileError(file.file_range().name);
  throw ReadError("the file is not Parquet; use --format to select another format");
}

// Returns the file offset of the footer.
uint64_t FindFooter(FileBytes& file) {
  const uint64_t file_size = file.file_range().file_size;
  if (IsCompressed(file.file_range().name)) ThrowCompressedFileError(file.file_range().name);
  if (file_size < kMagic.size() + kTailSize) ThrowMissingFooterError(file);
  const uint64_t prefetch_size = std::min(file_size, 64 * kKiB);
  file.Prefetch(file_size - prefetch_size, prefetch_size);

  std::array<char, kTailSize> tail{};
  file.Read(file_size - kTailSize, tail);
  const std::string_view magic(&tail[sizeof(uint32_t)], kMagic.size());
  if (magic == kEncryptedMagic) ThrowEncryptedFileError();
  if (magic != kMagic) ThrowMissingFooterError(file);

  const uint64_t size = LoadUnaligned<uint32_t>(tail.data());
  if (size > file_size - kTailSize - kMagic.size()) {
    ThrowCorruptFileError(
        fmt::format("the footer size {} does not fit in the file size {}", size, file_size));
  }
  if (size > kMaxFooterSize) {
    throw ReadError(
        fmt::format("the footer of {} bytes is larger than {} MiB", size, kMaxFooterSize / kMiB));
  }
  return file_size - kTailSize - size;
}

class FooterReader {
 public:
  FooterReader(RangeReader& range, Footer& footer)
      : transport_(std::make_shared<RangeTransport>(range)),
        protocol_(transport_, kMaxRowGroups),
        footer_(footer) {}

  void Read() {
    std::string name;
    protocol_.readStructBegin(name);
    for (;;) {
      thrift::protocol::TType type = thrift::protocol::T_STOP;
      int16_t field = 0;
      protocol_.readFieldBegin(name, type, field);
      if (type == thrift::protocol::T_STOP) break;
      if (field == kEncryptionField && type == thrift::protocol::T_STRUCT)
        ThrowEncryptedFileError();
      if (type != thrift::protocol::T_LIST || !ReadList(field)) protocol_.skip(type);
    }
    if (!has_schema_ || !has_groups_)
      ThrowCorruptFileError("the footer lacks the schema or the row groups");
  }

 private:
  // Reads the list with the Thrift id `field`. Returns false, without reading, if it is not needed.
  bool ReadList(int16_t field) {
    switch (field) {
      case kSchemaField:
        ReadSchema(StartList());
        return true;
      case kRowGroupsField:
        if (!has_schema_ || has_groups_)
          ThrowCorruptFileError("the footer's row groups are duplicated or precede the schema");
        has_groups_ = true;
        for (uint32_t remaining_count = StartList(); remaining_count > 0; --remaining_count)
          ReadRowGroup();
        return true;
      case kKeyValuesField:
        for (uint32_t remaining_count = StartList(); remaining_count > 0; --remaining_count)
          ReadKeyValue();
        return true;
      default:
        return false;
    }
  }

  uint32_t StartList() {
    thrift::protocol::TType type = thrift::protocol::T_STOP;
    uint32_t count = 0;
    protocol_.readListBegin(type, count);
    return count;
  }

  void ReadSchema(uint32_t remaining_count) {
    if (has_schema_) ThrowCorruptFileError("the footer has two schemas");
    has_schema_ = true;
    footer_.root = ReadSchemaTree([&] {
      if (remaining_count-- == 0)
        ThrowCorruptFileError("the schema has fewer elements than its groups declare");
      return ReadStruct<wire::SchemaElement>(transport_);
    });
    if (remaining_count != 0)
      ThrowCorruptFileError(
          fmt::format("the schema has {} elements without a parent", remaining_count));
    footer_.leaves = AssignLevelsAndLeaves(footer_.root);
  }

  void ReadRowGroup() {
    const auto parsed = ReadStruct<wire::RowGroupToRead>(transport_);
    if (parsed.rows == 0 || footer_.leaves.empty()) return;
    RowGroup group{.first_row = footer_.row_count, .row_count = static_cast<uint64_t>(parsed.rows)};
    if (group.row_count > kMaxRows - footer_.row_count) {
      ThrowCorruptFileError(fmt::format("a row group has invalid row count {}", parsed.rows));
    }
    if (parsed.chunks.size() != footer_.leaves.size()) {
      ThrowCorruptFileError(fmt::format("a row group has {} column chunks; expected {}",
                                        parsed.chunks.size(), footer_.leaves.size()));
    }
    group.chunks.reserve(parsed.chunks.size());
    for (size_t leaf = 0; leaf < parsed.chunks.size(); ++leaf) {
      group.chunks.push_back(
          ValidateChunk(parsed.chunks[leaf], footer_.leaves[leaf], group.row_count));
      group.size += group.chunks.back().size;
    }
    if (!footer_.groups.empty()) {
      group.size_before = footer_.groups.back().size_before + footer_.groups.back().size;
    }
    footer_.row_count += group.row_count;
    footer_.groups.push_back(std::move(group));
  }

  Chunk ValidateChunk(const wire::ChunkToRead& parsed, const Leaf& leaf, uint64_t row_count) const {
    if (!parsed.other_file.empty()) {
      throw ReadError(fmt::format(
          "the file only references data in other files, such as {}; use those as the input",
          QuoteText(parsed.other_file)));
    }
    const wire::ChunkLocation& location = parsed.location;
    // Some writers set dictionary_offset to 0 if there is no dictionary.
    const bool has_dictionary =
        location.dictionary_offset > 0 && location.dictionary_offset < location.data_offset;
    const Chunk chunk{.offset = static_cast<uint64_t>(has_dictionary ? location.dictionary_offset
                                                                     : location.data_offset),
                      .size = static_cast<uint64_t>(location.size),
                      .uncompressed_size = static_cast<uint64_t>(location.uncompressed_size),
                      .entry_count = static_cast<uint64_t>(location.entries),
                      .codec = static_cast<Codec>(location.codec)};
    const bool has_valid_entry_count = leaf.node().repetition_level == 0
                                           ? chunk.entry_count == row_count
                                           : chunk.entry_count >= row_count;
    const bool is_in_bounds =
        chunk.offset <= footer_.offset && chunk.size <= footer_.offset - chunk.offset;
    if (!has_valid_entry_count || !is_in_bounds ||
        location.physical != static_cast<int32_t>(leaf.node().type.physical_type)) {
      ThrowCorruptFileError(
          fmt::format("the footer has an invalid offset, size or type for column {}",
                      QuoteText(leaf.FormatPath())));
    }
    return chunk;
  }

  void ReadKeyValue() {
    auto parsed = ReadStruct<wire::KeyValue>(transport_);
    metadata_size_ += sizeof(KeyValue) + parsed.key.size() + parsed.value.size();
    if (metadata_size_ > kMaxFooterTextSize) {
      throw ReadError(
          fmt::format("the key-value metadata exceeds {} MiB", kMaxFooterTextSize / kMiB));
    }
    KeyValue& pair = footer_.metadata.emplace_back(KeyValue{.key = std::move(parsed.key)});
    if (parsed.__isset.value) pair.value = std::move(parsed.value);
  }

  std::shared_ptr<RangeTransport> transport_;
  Protocol<RangeTransport> protocol_;
  Footer& footer_;
  bool has_schema_ = false;
  bool has_groups_ = false;
  uint64_t metadata_size_ = 0;
};

// Adds the Arrow fields and the pandas range index from the key-value metadata to the schema.
void ApplyMetadata(Footer& footer) {
  for (const auto& [key, value] : footer.metadata) {
    if (value && key == kArrowSchemaKey) AttachArrowFields(*value, footer.root);
    if (value && key == kPandasKey) footer.range_index = FindRangeIndex(*value, footer);
  }
  if (!footer.range_index) return;
  footer.root.children.push_back({.name = footer.range_index->name,
                                  .type = {LogicalType::kSigned, PhysicalType::kInt64, 8, 64}});
  footer.leaves = AssignLevelsAndLeaves(footer.root);
  footer.leaves.pop_back();
  footer.root.children.back().leaf_count = 0;
}

}  // namespace

Footer ReadFooter(FileBytes& file) {
  try {
    Footer footer{.offset = FindFooter(file)};
    const uint64_t end = file.file_range().file_size - kTailSize;
    RangeReader range(file, kMiB);
    range.Start(footer.offset, end, end);
    FooterReader(range, footer).Read();
    ApplyMetadata(footer);
    return footer;
  } catch (const ReadError& error) {
    throw BadInput(fmt::format("{}: {}", file.file_range().name, error.what()));
  } catch (const thrift::TException&) {
    throw BadInput(fmt::format(
        "{}: the file is corrupt: the footer cannot be read, or has more than {} row groups",
        file.file_range().name, kMaxRowGroups));
  }
}

}  // namespace faro::table::parquet
