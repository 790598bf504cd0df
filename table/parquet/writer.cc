#include "table/parquet/writer.h"

#include <fmt/core.h>

#include <algorithm>

#include "faro/errors.h"
#include "table/parquet/arrow_schema.h"
#include "table/parquet/default_types.h"
#include "table/parquet/entries.h"
#include "table/parquet/footer_writer.h"
#include "table/parquet/retained_metadata.h"
#include "table/parquet/schema_elements.h"
#include "table/schema.h"

namespace faro::table::parquet {
namespace {

constexpr uint64_t kMaxRowsPerPage = 16'384;
constexpr uint64_t kMaxRowsPerGroup = 16 * kMaxRowsPerPage;
// The bytes that an entry may need in a page in addition to its encoded value.
constexpr uint64_t kEntryOverhead = 8;

Node MakeFieldNode(const ParquetLayout::Field& field) {
  if (field.raw_type.empty()) return {.name = field.name, .type = GetDefaultType(field.type)};
  Node node = ParseRawType(field.raw_type);
  if (field.may_be_null) {
    MakeNullable(node);
    RemoveFixedListSizes(node);
  }
  node.name = field.name;
  return node;
}

FileDescription DescribeFile(const ParquetLayout& layout) {
  FileDescription file;
  for (const ParquetLayout::Field& field : layout.fields) {
    file.root.children.push_back(MakeFieldNode(field));
  }
  RemoveAmbiguousFieldIds(file.root);
  file.leaves = AssignLevelsAndLeaves(file.root);
  if (file.leaves.size() > kMaxColumns) {
    throw BadInput(fmt::format("the result would have more than {} columns", kMaxColumns));
  }
  for (const ParquetLayout::SortKey& key : layout.order) {
    const Node& column = file.root.children[key.field];
    if (!column.is_flat() || !HasSortOrder(column.type)) break;
    file.order.push_back({column.first_leaf, key.descending, key.nulls_first});
  }
  file.metadata = BuildOutputMetadata(file.root, layout.metadata);
  return file;
}

// All columns end their pages at the same rows. A row group's pages are buffered until it ends,
// since the file stores them column by column.
class ParquetWriter final : public RowWriter {
 public:
  ParquetWriter(const ParquetLayout& layout, Output& out)
      : file_(DescribeFile(layout)),
        out_(out),
        memory_(std::max(layout.memory, 4 * kMiB)),
        target_pages_size_(std::clamp(file_.leaves.size() * 64 * kKiB, kMiB / 2, memory_ / 8)) {}

  void WriteHeader() override { out_.WriteHeader(kMagic); }

  void Write(std::string_view encoded_values) override {
    if (chunks_.empty()) [[unlikely]] {
      StartRowGroup();
    }
    const char* cursor = encoded_values.data();
    ChunkWriter* const chunks = chunks_.data();
    for (const Node& column : file_.root.children) {
      if (column.is_flat() && LoadUnaligned<Value::Kind>(cursor) == Value::Kind::kRaw) {
        chunks[column.first_leaf].AppendDefinition(column.definition_level);
        chunks[column.first_leaf].AppendValue(DeserializeText(++cursor));
      } else {
        Append(column, DeserializeValue(cursor));
      }
    }
    out_.Write("");  // An empty write counts the row.
    size_in_pages_ += encoded_values.size() + kEntryOverhead * file_.leaves.size();
    if (++rows_in_page_ == kMaxRowsPerPage || size_in_pages_ >= target_pages_size_) [[unlikely]] {
      EndPages();
      if (IsRowGroupFull()) EndRowGroup();
    }
  }

  std::string EndPart() override {
    if (rows_in_page_ > 0) EndPages();
    if (rows_in_group_ > 0) EndRowGroup();
    return part_.SerializeAndReset();
  }

  void WriteFooter(std::span<const std::string> parts) override {
    PartDescription::WriteFooter(file_, parts, out_);
  }

 private:
  // Appends any `value` except a raw value of a flat column, which Write handles.
  void Append(const Node& column, const Value& value) {
    if (value.is_null()) return AppendNull(column);
    if (!column.is_flat()) return AppendNested(column, value.text.data());
    ChunkWriter& chunk = chunks_[column.first_leaf];
    chunk.AppendDefinition(column.definition_level);
    chunk.AppendValue(raw_encoder_.Encode(value, column));
  }

  void AppendNull(const Node& column) {
    if (column.repetition != Repetition::kOptional) {
      throw BadInput(fmt::format("column {} has a null, which its Parquet type does not allow",
                                 QuoteText(column.name)));
    }
    for (uint32_t leaf = column.first_leaf; leaf < column.first_leaf + column.leaf_count; ++leaf) {
      if (file_.leaves[leaf].node().repetition_level > 0) chunks_[leaf].AppendRepetition(0);
      chunks_[leaf].AppendDefinition(0);
    }
  }

  // The definition levels at `cursor` are those of the input file, where the column may have been
  // nested more deeply.
  void AppendNested(const Node& column, const char* cursor) {
    const int shift = GetNonNullLevel(column) - DeserializeTrivial<uint8_t>(cursor);
    for (uint32_t leaf_index = column.first_leaf;
         leaf_index < column.first_leaf + column.leaf_count; ++leaf_index) {
      const Node& leaf = file_.leaves[leaf_index].node();
      ChunkWriter& chunk = chunks_[leaf_index];
      uint8_t repetition = 0;
      do {
        const auto definition = static_cast<uint8_t>(DeserializeTrivial<uint8_t>(cursor) + shift);
        chunk.AppendDefinition(definition);
        if (definition == leaf.definition_level) chunk.AppendValue(ReadRawValue(leaf.type, cursor));
        if (leaf.repetition_level == 0) break;
        chunk.AppendRepetition(repetition);
        repetition = DeserializeTrivial<uint8_t>(cursor);
      } while (repetition != 0);
    }
  }

  void StartRowGroup() {
    chunks_.reserve(file_.leaves.size());
    for (const Leaf& leaf : file_.leaves) chunks_.emplace_back(leaf.node(), buffers_);
  }

  void EndPages() {
    for (ChunkWriter& chunk : chunks_) chunk.EndPage();
    rows_in_group_ += rows_in_page_;
    rows_in_page_ = size_in_pages_ = 0;
  }

  bool IsRowGroupFull() const {
    uint64_t buffered_bytes = 0;
    for (const ChunkWriter& chunk : chunks_) buffered_bytes += chunk.GetMemoryUsage();
    return rows_in_group_ >= kMaxRowsPerGroup || buffered_bytes + 2 * target_pages_size_ >= memory_;
  }

  void EndRowGroup() {
    std::vector<WrittenChunk> written;
    written.reserve(chunks_.size());
    for (ChunkWriter& chunk : chunks_) written.push_back(chunk.WriteTo(out_));
    chunks_.clear();
    buffers_.bodies.Truncate(0);
    part_.AddRowGroup(file_, rows_in_group_, written);
    rows_in_group_ = 0;
  }

  const FileDescription file_;
  Output& out_;
  uint64_t memory_;
  uint64_t target_pages_size_;  // The total for one page of each column.

  std::vector<ChunkWriter> chunks_;  // Indexed by leaf. Empty between row groups.
  uint64_t rows_in_page_ = 0;
  uint64_t size_in_pages_ = 0;
  uint64_t rows_in_group_ = 0;  // Counts only finished pages.
  PartDescription part_;
  ChunkWriter::SharedBuffers buffers_;
  RawEncoder raw_encoder_;
};

}  // namespace
}  // namespace faro::table::parquet

namespace faro::table {

std::unique_ptr<RowWriter> NewParquetWriter(const ParquetLayout& layout, Output& out) {
  return std::make_unique<parquet::ParquetWriter>(layout, out);
}

}  // namespace faro::table
