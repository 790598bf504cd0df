#include "table/csv/row_shapes.h"

#include <utility>

#include "common/base/bytes.h"

namespace faro::table {
namespace {

// Every task rereads these rows, so their total size must be small.
constexpr uint64_t kMaxSniffedBytes = 256 * kKiB;

bool HasMultipleFields(const RowShape& row) { return row.field_count > 1; }

}  // namespace

bool IsNumericField(std::string_view field) {
  const size_t first_digit = field.find_first_not_of("+-.$(");
  return first_digit < field.size() && field[first_digit] >= '0' && field[first_digit] <= '9' &&
         field.find_first_not_of("0123456789+-.,:/ $%()eETZ") == std::string_view::npos;
}

RowShapes::RowShapes(PreambleBuffer& preamble, uint64_t offset, CsvDialect dialect) {
  const std::unique_ptr<CsvReader> reader =
      preamble.OpenCsvReader(offset, dialect, kMaxSniffedBytes);
  bool follows_blank = false;
  try {
    while (rows_.size() < kMaxSniffedRows && reader->Advance()) {
      const CsvRow& row = reader->current();
      if (row.offset() - offset > kMaxSniffedBytes) break;
      if (row.is_comment()) continue;
      if (row.is_blank()) {
        follows_blank = true;
        continue;
      }
      RowShape& shape = rows_.emplace_back(RowShape::FromFields(row));
      shape.offset = row.offset();
      shape.follows_blank = std::exchange(follows_blank, false);
    }
  } catch (const BadCsv& error) {
    ends_at_misplaced_quote_ = error.problem == BadCsv::Problem::kTextAfterQuote;
  }
}

size_t RowShapes::GetCommonWidth() const {
  if (rows_.empty()) return 0;
  const size_t width = rows_.front().field_count;
  const bool is_common =
      std::ranges::all_of(rows_, [&](const RowShape& row) { return row.field_count == width; });
  return is_common ? width : 0;
}

bool RowShapes::AreAllRowsSplit() const {
  return !rows_.empty() && !ends_at_misplaced_quote_ &&
         std::ranges::all_of(rows_, HasMultipleFields);
}

bool RowShapes::IsAnyRowSplit() const { return std::ranges::any_of(rows_, HasMultipleFields); }

}  // namespace faro::table
