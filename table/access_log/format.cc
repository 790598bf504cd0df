#include "table/access_log/format.h"

#include <fmt/format.h>

#include <array>
#include <vector>

#include "common/base/text.h"
#include "faro/errors.h"
#include "table/access_log/entry.h"
#include "table/lines/line_row_reader.h"

namespace faro::table {
namespace {

constexpr std::array<std::string_view, LogEntry::kFieldCount> kFieldNames = {
    "host",     "ident",  "user",  "time",    "method", "path",
    "protocol", "status", "bytes", "referer", "agent"};

LogEntry::Field GetFieldByName(std::string_view name) {
  std::string folded;
  FoldCase(name, folded);
  for (size_t field = 0; field < kFieldNames.size(); ++field) {
    if (TrimWhitespace(folded) == kFieldNames[field] || name == std::to_string(field + 1)) {
      return static_cast<LogEntry::Field>(field);
    }
  }
  throw BadInput(fmt::format("an access log has no column {}; its columns are {}", QuoteText(name),
                             fmt::join(kFieldNames, ", ")));
}

// Returns the fields whose values follow those of the named columns.
std::vector<LogEntry::Field> ListRemainingFields(const Projection& projection) {
  std::vector<LogEntry::Field> fields;
  if (projection.remaining_columns == Projection::RemainingColumns::kValues ||
      projection.remaining_columns == Projection::RemainingColumns::kRaw) {
    for (const std::string_view name : kFieldNames) fields.push_back(GetFieldByName(name));
  }
  return fields;
}

Column MakeLogColumn(LogEntry::Field field) {
  return {.name = std::string(kFieldNames[field]), .kind = LogEntry::GetFieldKind(field)};
}

std::vector<Column> ResolveNamedLogColumns(const Projection& projection) {
  const bool has_column_indices = !ListRemainingFields(projection).empty();
  std::vector<Column> columns;
  for (const Projection::NamedColumnRef& named : projection.named) {
    const LogEntry::Field field = GetFieldByName(named.name);
    columns.push_back(MakeLogColumn(field));
    if (has_column_indices) columns.back().column_index = field;
  }
  return columns;
}

class LogRowReader final : public LineRowReader {
 public:
  explicit LogRowReader(const Projection& projection)
      : LineRowReader(ResolveNamedLogColumns(projection)) {
    for (const Projection::NamedColumnRef& named : projection.named)
      fields_.push_back(GetFieldByName(named.name));
    for (const LogEntry::Field field : ListRemainingFields(projection)) fields_.push_back(field);
    values_.resize(fields_.size());
  }

 private:
  void Parse(const FileRangeLines& line) override {
    if (const std::string_view cause = entry_.Parse(line.text()); !cause.empty()) {
      error_ = fmt::format("the line is not in the common or combined log format: {}", cause);
      row_.error = error_;
      return;
    }
    for (size_t i = 0; i < fields_.size(); ++i) values_[i] = entry_.GetFieldValue(fields_[i]);
    row_.values = values_;
  }

  std::vector<LogEntry::Field> fields_;
  LogEntry entry_;
  std::vector<Value> values_;
  std::string error_;
};

class LogPrescanner final : public Prescanner {
 public:
  Result Prescan(const FileRange& file_range) override {
    lines_.Open(file_range, RowReader::ReadLimit::kFileRangeEnd);
    return {.range_metadata = {EncodePreambleKind(lines_)}};
  }

 private:
  FileRangeLines lines_;
};

class AccessLogFormat final : public Format {
 public:
  std::unique_ptr<Prescanner> NewPrescanner(const Projection& /*selection*/) const override {
    return std::make_unique<LogPrescanner>();
  }

  // Even a log without entries has its columns.
  TablePlan BuildPlan(const Projection& projection,
                      std::span<std::string> range_metadata_list) const override {
    TablePlan plan{.named = ResolveNamedLogColumns(projection),
                   .header = BuildPlanHeader(range_metadata_list).value_or("")};
    for (const LogEntry::Field field : ListRemainingFields(projection))
      plan.columns.push_back(MakeLogColumn(field));
    for (std::string& range_metadata : range_metadata_list) range_metadata.clear();
    return plan;
  }

  std::unique_ptr<RowReader> NewReader(const Projection& projection,
                                       const TablePlan& /*plan*/) const override {
    return std::make_unique<LogRowReader>(projection);
  }
};

}  // namespace

std::unique_ptr<Format> NewAccessLogFormat() { return std::make_unique<AccessLogFormat>(); }

}  // namespace faro::table
