#include "table/lines/line_row_reader.h"

#include <utility>

namespace faro::table {

LineRowReader::LineRowReader(std::vector<Column> named, FileRangeLines::HintFunction get_hint)
    : named_(std::move(named)), lines_(get_hint) {}

RowReader::FileRangeInfo LineRowReader::Open(const FileRange& file_range, ReadLimit read_limit) {
  lines_.Open(file_range, read_limit);
  skipped_.blank = lines_.blank_lines();
  schema_.columns = lines_.preamble().has_records ? named_ : std::vector<Column>();
  return {.is_at_file_start = file_range.begin <= lines_.preamble().first_record};
}

bool LineRowReader::Advance() {
  const bool has_line = lines_.Advance();
  skipped_.blank = lines_.blank_lines();
  if (!has_line) return false;

  row_.values = {};
  row_.error = {};
  row_.bytes = lines_.bytes();
  row_.offset = lines_.offset();
  row_.is_beyond_file_range = row_.offset >= lines_.file_range().end;
  Parse(lines_);
  return true;
}

}  // namespace faro::table
