#include "table/parquet/row_cursor.h"

#include <fmt/core.h>

#include <algorithm>

#include "faro/errors.h"
#include "table/parquet/leaf_values.h"
#include "table/serialized_value.h"

namespace faro::table::parquet {
namespace {

bool ContainsVariant(const Node& node) {
  return node.type.is_variant || std::ranges::any_of(node.children, ContainsVariant);
}

[[noreturn]] void ThrowVariantError(std::string_view file_name, const Node& column) {
  throw BadInput(fmt::format(
      "{}: column {} has VARIANT values, which can only be copied to Parquet; write Parquet, leave "
      "the column out with --columns, or cast it to JSON first",
      file_name, QuoteText(column.name)));
}

}  // namespace

RowCursor::RowCursor(FileBytes& file, const Footer& footer,
                     std::span<const ProjectedColumn> columns)
    : file_(file),
      shared_{.file = file, .footer = footer},
      readers_by_leaf_(footer.leaves.size()),
      values_(columns.size()) {
  const std::vector<uint32_t> leaf_indexes = ListLeafIndexes(columns);
  shared_.column_count = leaf_indexes.size();
  for (const uint32_t leaf_index : leaf_indexes) {
    readers_by_leaf_[leaf_index] = std::make_unique<LeafReader>(shared_, footer.leaves[leaf_index]);
    leaves_.push_back(readers_by_leaf_[leaf_index].get());
  }
  for (const ProjectedColumn& column : columns) {
    ColumnSource& source = sources_.emplace_back(ColumnSource{column});
    if (!column.is_raw && !file.file_range().is_sample && ContainsVariant(*column.node)) {
      ThrowVariantError(file.file_range().name, *column.node);
    }
    if (column.node->is_flat() && column.node->leaf_count > 0) {
      source.leaf = readers_by_leaf_[column.node->first_leaf].get();
      // A null-typed column may have another type in other files, so it is never read as raw.
      if (column.node->type.logical_type == LogicalType::kNull) source.column.is_raw = false;
    } else {
      source.nested = std::make_unique<Encoder>();
    }
  }
}

void RowCursor::Seek(uint64_t row) {
  try {
    if (row < next_row_ || row >= group_end_) StartRowGroupContaining(row);
    if (row == next_row_) return;
    for (LeafReader* const leaf : leaves_) leaf->SkipRows(row - next_row_);
    next_row_ = row;
  } catch (...) {
    ResetPositionAndRethrow();
  }
}

std::span<const Value> RowCursor::Read() {
  try {
    if (next_row_ >= group_end_) [[unlikely]] {
      StartRowGroupContaining(next_row_);
    }
    shared_.row_size = 0;
    for (LeafReader* const leaf : leaves_) leaf->AdvanceRow();
    ReadValues();
    if (++next_row_ == group_end_) [[unlikely]] {
      for (const LeafReader* const leaf : leaves_) leaf->CheckEnded();
    }
    return values_;
  } catch (...) {
    ResetPositionAndRethrow();
  }
}

void RowCursor::StartRowGroupContaining(uint64_t row) {
  const RowGroup& group =
      *std::prev(std::ranges::upper_bound(shared_.footer.groups, row, {}, &RowGroup::first_row));
  next_row_ = group.first_row;
  group_end_ = group.first_row + group.row_count;

  uint64_t begin = UINT64_MAX;
  uint64_t end = 0;
  for (LeafReader* const leaf : leaves_) {
    const Chunk& chunk = group.chunks[leaf->leaf_index()];
    leaf->Start(chunk);
    begin = std::min(begin, chunk.offset);
    end = std::max(end, chunk.offset + chunk.size);
  }
  if (begin < end && end - begin <= kMaxPrefetchSize) file_.Prefetch(begin, end - begin);
}

void RowCursor::ReadValues() {
  Value* value = values_.data();
  for (ColumnSource& source : sources_) {
    if (source.leaf == nullptr) {
      const bool has_pages = source.column.node->leaf_count > 0;
      *value = has_pages ? ReadNestedValue(source) : ComputeValueWithoutPages(source);
    } else if (!source.leaf->has_value()) {
      *value = Value::MakeNull();
    } else if (source.column.is_raw) {
      value->kind = Value::Kind::kRaw;
      value->text = source.leaf->raw();
    } else {
      // Constructed in place, since copying a struct just written field by field stalls the CPU.
      new (value) Value(DecodeRawValue(source.column.node->type, source.leaf->raw(), source.text));
    }
    ++value;
  }
}

// The column is the range index, or an optional one that the file lacks.
Value RowCursor::ComputeValueWithoutPages(ColumnSource& source) const {
  if (source.column.node->type.logical_type == LogicalType::kNull) return Value::MakeNull();
  const RangeIndex& index = *shared_.footer.range_index;
  const auto label = static_cast<int64_t>(index.start + __int128{index.step} * next_row_);
  if (!source.column.is_raw) return Value::MakeInteger(label);
  source.text = ViewAsBytes(label);
  return Value::FromText(Value::Kind::kRaw, source.text);
}

Value RowCursor::ReadNestedValue(ColumnSource& source) {
  const Node& node = *source.column.node;
  const uint8_t non_null_level = GetNonNullLevel(node);
  const std::span leaves = std::span(readers_by_leaf_).subspan(node.first_leaf, node.leaf_count);
  const bool is_null = leaves.front()->definition() < non_null_level;
  entries_by_leaf_.clear();
  for (const std::unique_ptr<LeafReader>& leaf : leaves) {
    if (is_null != (leaf->definition() < non_null_level)) ThrowInconsistentLeavesError();
    entries_by_leaf_.push_back(leaf->GetRowEntries());
  }
  if (is_null) return Value::MakeNull();

  Encoder& out = *source.nested;
  out.Clear();
  if (!source.column.is_raw) {
    assembler_.Assemble(node, entries_by_leaf_, file_.file_range().max_record, out);
    return Value::FromText(Value::Kind::kNested, out.bytes());
  }
  SerializeTrivial(non_null_level, out);
  for (const std::string_view entries : entries_by_leaf_) out.Append(entries);
  return Value::FromText(Value::Kind::kRaw, out.bytes());
}

void RowCursor::ResetPositionAndRethrow() {
  group_end_ = 0;
  try {
    throw;
  } catch (const ReadError& error) {
    throw BadInput(
        fmt::format("{}: row {}: {}", file_.file_range().name, next_row_ + 1, error.what()));
  }
}

std::vector<uint32_t> ListLeafIndexes(std::span<const RowCursor::ProjectedColumn> columns) {
  std::vector<uint32_t> leaf_indexes;
  for (const RowCursor::ProjectedColumn& column : columns) {
    for (uint32_t i = 0; i < column.node->leaf_count; ++i) {
      leaf_indexes.push_back(column.node->first_leaf + i);
    }
  }
  std::ranges::sort(leaf_indexes);
  leaf_indexes.erase(std::ranges::unique(leaf_indexes).begin(), leaf_indexes.end());
  return leaf_indexes;
}

}  // namespace faro::table::parquet
