// Any bytes, read as JSON Lines or as an access log, give the same rows for any split size. Each
// JSON line is accepted or rejected, and has the same values, as with a reference parser.

#include <fuzzer/FuzzedDataProvider.h>

#include <nlohmann/json.hpp>
#include <optional>

#include "faro/errors.h"
#include "table/access_log/format.h"
#include "table/jsonl/format.h"
#include "table/value_text.h"
#include "tests/support/csv.h"

namespace {

namespace table = faro::table;
using nlohmann::json;

void AbortUnless(bool condition) {
  if (!condition) std::abort();
}

std::optional<json> ToReferenceJson(const table::Value& value) {
  if (value.kind == table::Value::Kind::kMissing) return std::nullopt;
  faro::Encoder text;
  table::AppendJson(value, text);
  return json::parse(text.bytes());
}

std::optional<json> FindMember(const json& object, const std::string& name) {
  if (!object.contains(name)) return std::nullopt;
  return std::make_optional<json>(object.at(name));
}

// The row's values are of a.b, and then of the plan's columns.
void CheckAgainstReference(const table::Row& row, const table::TablePlan& plan) {
  // The reference parser treats a NUL byte as the end of the input.
  if (row.bytes.find('\0') != std::string_view::npos) return AbortUnless(!row.error.empty());
  if (row.error.find("nested more than") != std::string_view::npos) return;
  json record;
  try {
    record = json::parse(row.bytes);
  } catch (const json::out_of_range&) {
    return;  // The number is out of range for a double.
  } catch (const json::parse_error& error) {
    const bool is_unpaired_surrogate =
        std::string_view(error.what()).find("surrogate") != std::string::npos;
    const bool is_non_finite = row.bytes.contains("NaN") || row.bytes.contains("Infinity");
    return AbortUnless(is_unpaired_surrogate || is_non_finite || !row.error.empty());
  }
  AbortUnless(record.is_object() == row.error.empty());
  if (!record.is_object()) return;

  std::optional<json> inner = FindMember(record, "a.b");
  if (!inner && record.contains("a")) inner = FindMember(record.at("a"), "b");
  AbortUnless(ToReferenceJson(row.values[0]) == inner);
  for (size_t i = 0; i < plan.columns.size(); ++i) {
    AbortUnless(ToReferenceJson(row.values[1 + i]) == FindMember(record, plan.columns[i].name));
    record.erase(plan.columns[i].name);
  }
  AbortUnless(record.empty());
}

// Returns each row's bytes, error and values, or nullopt if the text is rejected.
std::optional<std::vector<std::string>> ReadInFileRanges(bool is_json,
                                                         faro::test::TextFileRange file,
                                                         size_t size) try {
  const auto format = is_json ? table::NewJsonLinesFormat() : table::NewAccessLogFormat();
  const table::Projection selection{{{is_json ? "a.b" : "time"}},
                                    table::Projection::RemainingColumns::kValues};
  std::vector<faro::test::TextFileRange> file_ranges;
  std::vector<std::string> range_metadata_list;
  for (file.begin = 0; file.begin < file.text.size(); file.begin += size) {
    file.end = std::min(file.begin + size, file.text.size());
    file_ranges.push_back(file);
    range_metadata_list.push_back(format->NewPrescanner(selection)->Prescan(file).range_metadata);
  }
  const table::TablePlan plan = format->BuildPlan(selection, range_metadata_list);

  std::vector<std::string> rows;
  std::string scratch;
  const auto reader = format->NewReader(selection, plan);
  for (const faro::FileRange& file_range : file_ranges) {
    reader->Open(file_range, table::RowReader::ReadLimit::kFileRangeEnd);
    for (const table::Row& row : *reader) {
      if (is_json) CheckAgainstReference(row, plan);
      rows.emplace_back(row.bytes).append(row.error);
      for (const table::Value& value : row.values) rows.emplace_back(FormatValue(value, scratch));
    }
  }
  rows.push_back(std::to_string(reader->skipped().blank));
  return rows;
} catch (const faro::BadInput&) {
  return std::nullopt;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  FuzzedDataProvider input(data, size);
  faro::test::TextFileRange file;
  file.max_record = input.PickValueInArray({5000, 5000, 5000, 40});
  file.skip_lines = input.PickValueInArray({0, 0, 1, 2});
  const size_t split_size = input.ConsumeIntegralInRange<size_t>(1 + size / 16, 1 + size);
  const std::string text = input.ConsumeRemainingBytesAsString();
  file.text = text;

  for (const bool is_json : {true, false}) {
    AbortUnless(ReadInFileRanges(is_json, file, split_size) ==
                ReadInFileRanges(is_json, file, 1 + size));
  }
  return 0;
}
