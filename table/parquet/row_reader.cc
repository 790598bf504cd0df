#include "table/parquet/row_reader.h"

#include <fmt/core.h>

#include <algorithm>

#include "table/parquet/columns.h"

namespace faro::table::parquet {
namespace {

// Both functions return the first row at or after the byte `offset`.

uint64_t FindRowGroupBoundary(const Footer& footer, uint64_t offset) {
  const auto group =
      std::ranges::lower_bound(footer.groups, offset, {}, [&](const RowGroup& candidate) {
        return std::min(candidate.size_before + candidate.size / 2, footer.offset);
      });
  return group == footer.groups.end() ? footer.row_count : group->first_row;
}

uint64_t EstimateRowAtOffset(const Footer& footer, uint64_t offset) {
  const auto group = std::ranges::upper_bound(
      footer.groups, offset, {},
      [](const RowGroup& candidate) { return candidate.size_before + candidate.size; });
  if (group == footer.groups.end()) return footer.row_count;
  const unsigned __int128 offset_in_group = offset - group->size_before;
  return group->first_row + static_cast<uint64_t>(offset_in_group * group->row_count / group->size);
}

}  // namespace

RowReader::FileRangeInfo ParquetRowReader::Open(const FileRange& file_range, ReadLimit until) {
  if (cursor_ && file_range.path == path_) {
    file_->Rebind(file_range);
  } else {
    OpenFile(file_range);
  }
  const auto find_row = file_range.is_sample ? EstimateRowAtOffset : FindRowGroupBoundary;
  next_row_ = find_row(footer_, file_range.begin);
  file_range_end_ = find_row(footer_, file_range.end);
  end_ = until == ReadLimit::kFileEnd ? footer_.row_count : file_range_end_;
  if (next_row_ < end_) cursor_->Seek(next_row_);
  return {.is_at_file_start = next_row_ == 0};
}

bool ParquetRowReader::Advance() {
  if (next_row_ == end_) return false;
  row_.offset = next_row_++;
  row_.is_beyond_file_range = row_.offset >= file_range_end_;
  row_.values = cursor_->Read();
  return true;
}

std::string ParquetRowReader::FormatLocation() const {
  return fmt::format("{}: row {}", file_->file_range().name, row_.offset + 1);
}

std::string_view ParquetRowReader::GetLineText() {
  const std::vector<Node>& columns = footer_.root.children;
  if (!full_row_cursor_) {
    std::vector<RowCursor::ProjectedColumn> projected_columns;
    projected_columns.reserve(columns.size());
    for (const Node& column : columns) projected_columns.push_back({&column});
    full_row_cursor_.emplace(*file_, footer_, projected_columns);
  }
  full_row_cursor_->Seek(row_.offset);
  const std::span<const Value> values = full_row_cursor_->Read();
  line_.Clear();
  for (size_t i = 0; i < columns.size(); ++i) {
    line_.Append(i == 0 ? "{" : ",");
    AppendJsonLenient(Value::MakeText(columns[i].name), line_);
    line_.Append(":");
    AppendJsonLenient(values[i], line_);
  }
  line_.Append("}\n");
  return line_.bytes();
}

void ParquetRowReader::OpenFile(const FileRange& file_range) {
  cursor_.reset();
  full_row_cursor_.reset();
  footer_ = {};
  path_ = file_range.path;
  footer_ = ReadFooter(file_.emplace(file_range));

  schema_.columns.clear();
  if (footer_.row_count == 0) return;  // A file without rows may lack the projected columns.
  std::vector<RowCursor::ProjectedColumn> projected_columns;
  for (FoundColumn& found : FindColumns(footer_.root, projection_, file_range.name)) {
    const size_t index = projected_columns.size();
    if (index < projection_.named.size()) {
      projected_columns.push_back({found.node, projection_.named[index].is_raw});
      schema_.columns.push_back(std::move(found.column));
    } else {
      const Column& planned = plan_.columns.at(index - projection_.named.size());
      projected_columns.push_back(
          {found.node, projection_.remaining_columns == Projection::RemainingColumns::kRaw &&
                           !planned.raw_type.empty()});
    }
  }
  cursor_.emplace(*file_, footer_, projected_columns);
}

}  // namespace faro::table::parquet
