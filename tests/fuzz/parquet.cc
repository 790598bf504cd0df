// Any bytes are either rejected, or give the same rows for any split size. Rows that are read
// survive a round trip through the writer. The seeds are from parquet_seeds.py.

#include <array>
#include <optional>

#include "faro/errors.h"
#include "table/parquet/format.h"
#include "table/parquet/writer.h"
#include "table/serialized_value.h"
#include "table/value_text.h"
#include "tests/support/csv.h"

namespace {

namespace table = faro::table;
using Rest = table::Projection::RemainingColumns;

// A few bytes can encode billions of rows.
constexpr size_t kMaxRows = 2000;

void AbortUnless(bool condition) {
  if (!condition) std::abort();
}

class StringOutput final : public faro::Output {
 public:
  StringOutput() : Output("") { next_ = end_ = buffer_.data(); }
  void StartFile(std::string_view /*name*/) override {}

  std::string bytes;

 private:
  void Flush(std::string_view more) override { bytes += more; }

  std::array<char, kBufferPadding> buffer_{};
};

struct Table {
  table::TablePlan plan;
  std::vector<std::string> rows;  // Serialized values.
};

faro::test::TextFileRange MakeWholeFileRange(std::string_view bytes) {
  faro::test::TextFileRange file;
  file.text = bytes;
  file.end = file.file_size = bytes.size();
  file.max_record = 20'000;
  return file;
}

// Returns nullopt if the file is rejected.
std::optional<Table> ReadTable(std::string_view bytes, Rest rest, size_t range_count) try {
  const auto format = table::NewParquetFormat();
  const table::Projection selection{.remaining_columns = rest};
  faro::test::TextFileRange file_range = MakeWholeFileRange(bytes);
  std::array range_metadata_list = {
      format->NewPrescanner(selection)->Prescan(file_range).range_metadata};
  Table read{format->BuildPlan(selection, range_metadata_list)};

  const auto reader = format->NewReader(selection, read.plan);
  faro::Encoder encoded_values;
  for (size_t i = 0; i < range_count; ++i) {
    file_range.begin = bytes.size() * i / range_count;
    file_range.end = bytes.size() * (i + 1) / range_count;
    reader->Open(file_range, table::RowReader::ReadLimit::kFileRangeEnd);
    for (const table::Row& row : *reader) {
      encoded_values.Clear();
      for (const table::Value& value : row.values) SerializeValue(value, encoded_values);
      read.rows.emplace_back(encoded_values.bytes());
      if (read.rows.size() == kMaxRows) return read;
    }
  }
  return read;
} catch (const faro::BadInput&) {
  return std::nullopt;
}

// Samples start within row groups, and so must skip to their rows.
void CheckSamples(std::string_view bytes, const Table& full_table) {
  const auto format = table::NewParquetFormat();
  const table::Projection selection{.remaining_columns = Rest::kValues};
  const auto reader = format->NewReader(selection, full_table.plan);
  faro::test::TextFileRange file_range = MakeWholeFileRange(bytes);
  file_range.is_sample = true;
  for (const size_t ninths : {3, 5, 1}) {
    file_range.begin = bytes.size() * ninths / 9;
    reader->Open(file_range, table::RowReader::ReadLimit::kFileRangeEnd);
    if (!reader->Advance()) continue;
    faro::Encoder encoded_values;
    for (const table::Value& value : reader->current().values)
      SerializeValue(value, encoded_values);
    AbortUnless(encoded_values.bytes() == full_table.rows[reader->current().offset]);
    AbortUnless(reader->GetLineText().ends_with("}\n"));
  }
}

// Returns nullopt if a required column has the type whose values are all null.
std::optional<std::string> WriteTable(const Table& raw_table) try {
  table::ParquetLayout layout{.metadata = raw_table.plan.metadata};
  for (const table::Column& column : raw_table.plan.columns) {
    layout.fields.push_back({column.name, column.raw_type});
  }
  StringOutput out;
  const auto writer = NewParquetWriter(layout, out);
  writer->WriteHeader();
  std::vector<std::string> parts;
  for (size_t row = 0; row < raw_table.rows.size(); ++row) {
    if (row == raw_table.rows.size() / 2) parts.push_back(writer->EndPart());
    writer->Write(raw_table.rows[row]);
  }
  parts.push_back(writer->EndPart());
  writer->WriteFooter(parts);
  return out.bytes;
} catch (const faro::BadInput&) {
  return std::nullopt;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  const std::optional<Table> values = ReadTable(bytes, Rest::kValues, 1);
  const std::optional<Table> raw_table = ReadTable(bytes, Rest::kRaw, 3);
  const std::optional<std::string> written = raw_table ? WriteTable(*raw_table) : std::nullopt;
  if (!values) return 0;

  AbortUnless(raw_table && raw_table->rows.size() == values->rows.size());
  if (values->rows.size() < kMaxRows) CheckSamples(bytes, *values);
  if (written) {
    const std::optional<Table> reread = ReadTable(*written, Rest::kValues, 2);
    AbortUnless(reread && reread->rows == values->rows);
  }
  return 0;
}
