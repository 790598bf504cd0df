// Only a file's first FileRange has range metadata: the memory that a reader needs, followed by a
// PrescannedFile unless the task's earlier files have reported the same columns and metadata.

#include "table/parquet/prescan.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "common/base/text.h"
#include "faro/errors.h"
#include "table/parquet/columns.h"
#include "table/parquet/reader_memory.h"
#include "table/parquet/retained_metadata.h"
#include "table/parquet/row_cursor.h"
#include "table/serialized_value.h"

namespace faro::table::parquet {
namespace {

void SerializeColumn(const Column& column, Encoder& out) {
  SerializeText(column.name, out);
  SerializeTrivial(column.kind, out);
  SerializeText(column.raw_type, out);
  SerializeTrivial(column.is_literal, out);
  SerializeTrivial<uint32_t>(column.column_index ? *column.column_index + 1 : 0, out);
}

Column DeserializeColumn(const char*& cursor) {
  Column column{.name = std::string(DeserializeText(cursor))};
  column.kind = DeserializeTrivial<Value::Kind>(cursor);
  column.raw_type = DeserializeText(cursor);
  column.is_literal = DeserializeTrivial<bool>(cursor);
  if (const auto position = DeserializeTrivial<uint32_t>(cursor); position != 0)
    column.column_index = position - 1;
  return column;
}

struct PrescannedFile {
  std::string name;
  // A file without rows gives the table its columns only if no file has rows.
  bool has_rows = false;
  std::string error;     // Set if the file has no rows and lacks a projected column.
  std::string metadata;  // The metadata common to the task's files so far, if it has changed.
  std::vector<Column> columns;  // The named columns, followed by all columns.
};

void SerializePrescannedFile(const PrescannedFile& file, Encoder& out) {
  SerializeText(file.name, out);
  SerializeTrivial(file.has_rows, out);
  SerializeText(file.error, out);
  SerializeText(file.metadata, out);
  for (const Column& column : file.columns) SerializeColumn(column, out);
}

PrescannedFile DeserializePrescannedFile(const char* cursor, const char* end) {
  PrescannedFile file{.name = std::string(DeserializeText(cursor))};
  file.has_rows = DeserializeTrivial<bool>(cursor);
  file.error = DeserializeText(cursor);
  file.metadata = DeserializeText(cursor);
  while (cursor != end) file.columns.push_back(DeserializeColumn(cursor));
  return file;
}

// The first file with the highest rank determines the table's columns.
int GetSchemaRank(const PrescannedFile& file) {
  if (file.has_rows) return 2;
  return file.columns.empty() ? 0 : 1;
}

class ParquetPrescanner final : public Prescanner {
 public:
  explicit ParquetPrescanner(const Projection& projection) : projection_(projection) {}

  Result Prescan(const FileRange& file_range) override {
    if (file_range.begin != 0) return {};
    FileBytes bytes(file_range);
    const Footer footer = ReadFooter(bytes);
    PrescannedFile file{.name = std::string(file_range.name), .has_rows = footer.row_count > 0};
    std::vector<RowCursor::ProjectedColumn> projected_columns;
    try {
      for (FoundColumn& found : FindColumns(footer.root, projection_, file_range.name)) {
        file.columns.push_back(std::move(found.column));
        projected_columns.push_back({found.node});
      }
    } catch (const BadInput& error) {
      if (file.has_rows) throw;
      file.error = error.what();
    }

    Encoder range_metadata;
    SerializeTrivial(EstimateReaderMemory(bytes, footer, ListLeafIndexes(projected_columns)),
                     range_metadata);
    if (RecordFile(footer, file)) SerializePrescannedFile(file, range_metadata);
    return {.range_metadata = std::string(range_metadata.bytes())};
  }

 private:
  // Sets file.metadata. Returns whether the plan needs the file.
  bool RecordFile(const Footer& footer, PrescannedFile& file) {
    const int rank = GetSchemaRank(file);
    const bool has_higher_rank = rank > max_rank_;
    if (!has_higher_rank && !file.has_rows) return false;
    max_rank_ = rank;

    std::string metadata = ExtractRetainedMetadata(footer);
    if (!has_higher_rank) metadata = IntersectMetadata(common_metadata_, metadata);
    if (has_higher_rank || metadata != common_metadata_)
      file.metadata = common_metadata_ = metadata;

    Encoder columns;
    for (const Column& column : file.columns) SerializeColumn(column, columns);
    const bool has_new_columns = previous_columns_ != columns.bytes();
    previous_columns_ = columns.bytes();
    return has_new_columns || !file.metadata.empty();
  }

  const Projection& projection_;
  int max_rank_ = -1;
  std::string common_metadata_;
  std::string previous_columns_;
};

void CheckSameNames(const PrescannedFile& first, const PrescannedFile& file, size_t named_count) {
  const std::span expected_columns = std::span(first.columns).subspan(named_count);
  const std::span actual_columns = std::span(file.columns).subspan(named_count);
  const auto [expected, actual] =
      std::ranges::mismatch(expected_columns, actual_columns, {}, &Column::name, &Column::name);
  if (expected == expected_columns.end() && actual == actual_columns.end()) return;
  throw BadInput(fmt::format(
      "{}: column {} is {}, but in {} it is {}; --columns reads those that all files have",
      file.name, expected - expected_columns.begin() + 1,
      actual == actual_columns.end() ? "absent" : QuoteText(actual->name), first.name,
      expected == expected_columns.end() ? "absent" : QuoteText(expected->name)));
}

void UnifyFileSchemas(PrescannedFile& first, const PrescannedFile& file,
                      const Projection& projection) {
  CheckSameNames(first, file, projection.named.size());
  if (!file.metadata.empty()) first.metadata = IntersectMetadata(first.metadata, file.metadata);
  for (size_t i = 0; i < first.columns.size(); ++i) {
    if (i < projection.named.size() && projection.named[i].is_optional) {
      // The table has an optional column only if all files have it with compatible types.
      Column& column = first.columns[i];
      if (column.name.empty() || file.columns[i].name.empty() ||
          !UnifyColumnTypes(column, file.columns[i])) {
        column = {};
      }
      continue;
    }
    if (UnifyColumnTypes(first.columns[i], file.columns[i])) continue;
    constexpr size_t kMaxTypeTextSize = 200;
    throw BadInput(fmt::format("{}: column {} is {}, but in the files from {} on it is {}",
                               file.name, QuoteText(file.columns[i].name),
                               TruncateText(FormatColumnType(file.columns[i]), kMaxTypeTextSize),
                               first.name,
                               TruncateText(FormatColumnType(first.columns[i]), kMaxTypeTextSize)));
  }
}

}  // namespace

std::unique_ptr<Prescanner> NewParquetPrescanner(const Projection& projection) {
  return std::make_unique<ParquetPrescanner>(projection);
}

TablePlan PlanParquetTable(const Projection& projection, std::span<std::string> range_metadata) {
  TablePlan plan;
  std::optional<PrescannedFile> first;
  for (std::string& serialized : range_metadata) {
    if (serialized.empty()) continue;
    const char* cursor = serialized.data();
    const char* const end = cursor + serialized.size();
    plan.reader_memory = std::max(plan.reader_memory, DeserializeTrivial<uint64_t>(cursor));
    if (cursor != end) {
      PrescannedFile file = DeserializePrescannedFile(cursor, end);
      if (!first || GetSchemaRank(file) > GetSchemaRank(*first)) {
        first = std::move(file);
      } else if (file.has_rows) {
        UnifyFileSchemas(*first, file, projection);
      }
    }
    serialized.clear();
  }
  if (!first) return plan;
  if (!first->error.empty()) throw BadInput(first->error);

  const auto named_end = first->columns.begin() + std::ssize(projection.named);
  plan.named.assign(first->columns.begin(), named_end);
  plan.columns.assign(named_end, first->columns.end());
  if (plan.columns.empty()) {
    for (Column& column : plan.named) column.column_index.reset();
  }
  plan.metadata = std::move(first->metadata);
  return plan;
}

}  // namespace faro::table::parquet
