// A range's metadata is the byte from EncodePreambleKind, followed by the member names that are new
// to the task.

#include "table/jsonl/prescan.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/bytes.h"
#include "common/base/text.h"
#include "faro/errors.h"
#include "table/jsonl/name_index.h"
#include "table/jsonl/object_parser.h"
#include "table/serialized_value.h"

namespace faro::table {
namespace {

constexpr uint64_t kMaxNameBytes = 2 * kMiB;
constexpr uint64_t kReaderBytesPerColumn = 200;

// The names of a table's columns. Add enforces kMaxColumns and kMaxNameBytes.
class MemberNames {
 public:
  bool Contains(std::string_view name) const { return index_.Find(name).has_value(); }

  void Add(std::string_view name) {
    if (Contains(name)) return;
    bytes_ += name.size();
    if (all().size() == kMaxColumns)
      ThrowLimitError(fmt::format("number more than {}", kMaxColumns));
    if (bytes_ > kMaxNameBytes) ThrowLimitError("take more than " + FormatSize(kMaxNameBytes));
    index_.Add(name);
  }

  const std::vector<std::string_view>& all() const { return index_.names(); }
  uint64_t bytes() const { return bytes_; }

 private:
  [[noreturn]] static void ThrowLimitError(std::string_view excess) {
    throw BadInput(
        fmt::format("the distinct names of the records' members {}, which exceeds the limit for a "
                    "table's columns; "
                    "select columns with --columns",
                    excess));
  }

  NameIndex index_;
  uint64_t bytes_ = 0;
};

struct NewNameDetector final : ObjectParser::Visitor {
  explicit NewNameDetector(const MemberNames& known_names) : names(known_names) {}
  void OnMember(std::string_view name, std::string_view /*json*/) override {
    if (!names.Contains(name)) has_found = true;
  }

  const MemberNames& names;
  bool has_found = false;
};

class JsonPrescanner final : public Prescanner, private ObjectParser::Visitor {
 public:
  explicit JsonPrescanner(bool reads_members) : reads_members_(reads_members) {}

  Result Prescan(const FileRange& file_range) override {
    lines_.Open(file_range, RowReader::ReadLimit::kFileRangeEnd);
    const size_t known_count = names_.all().size();
    while (reads_members_ && lines_.Advance()) {
      // An invalid line contributes no columns, so names are added only after the whole line is
      // validated.
      NewNameDetector detector(names_);
      if (parser_.ParseLine(lines_, detector).empty() && detector.has_found) {
        parser_.ParseLine(lines_, *this);
      }
    }

    Encoder range_metadata;
    SerializeTrivial(EncodePreambleKind(lines_), range_metadata);
    for (const std::string_view name : std::span(names_.all()).subspan(known_count)) {
      SerializeText(name, range_metadata);
    }
    return {.range_metadata = std::string(range_metadata.bytes())};
  }

 private:
  void OnMember(std::string_view name, std::string_view /*json*/) override { names_.Add(name); }

  bool reads_members_;
  FileRangeLines lines_{GetLongJsonHint};
  ObjectParser parser_;
  MemberNames names_;
};

}  // namespace

std::unique_ptr<Prescanner> NewJsonPrescanner(const Projection& projection) {
  return std::make_unique<JsonPrescanner>(NeedsAllMembers(projection));
}

TablePlan BuildJsonPlan(const Projection& projection, std::span<std::string> range_metadata_list) {
  const std::optional<std::string> header = BuildPlanHeader(range_metadata_list);
  MemberNames names;
  for (std::string& range_metadata : range_metadata_list) {
    const char* const end = range_metadata.data() + range_metadata.size();
    for (const char* cursor = range_metadata.data() + 1; cursor != end;)
      names.Add(DeserializeText(cursor));
    range_metadata.clear();
  }
  if (!header) return {};

  TablePlan plan{.header = *header};
  for (const std::string_view name : names.all()) plan.columns.push_back({std::string(name)});
  plan.named = ResolveNamedJsonColumns(projection, plan.columns);
  plan.reader_memory = names.bytes() + kReaderBytesPerColumn * plan.columns.size();
  return plan;
}

std::vector<Column> ResolveNamedJsonColumns(const Projection& projection,
                                            std::span<const Column> all_columns) {
  std::vector<Column> columns;
  for (const Projection::NamedColumnRef& named : projection.named) {
    Column& column = columns.emplace_back(Column{.name = named.name});
    const auto match = std::ranges::find(all_columns, named.name, &Column::name);
    if (match != all_columns.end()) column.column_index = match - all_columns.begin();
  }
  return columns;
}

}  // namespace faro::table
