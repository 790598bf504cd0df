// A finding is the format's, then a FileKind and the name of the file if it is the task's first of
// that kind, and then the size of those two.

#include "table/io/input.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "common/base/bytes.h"
#include "faro/value.h"
#include "table/io/partitions.h"
#include "table/null_reader.h"

namespace faro::table {
namespace {

struct FirstFile {
  FileKind kind;
  std::string name;
};

// Takes it off the finding.
std::optional<FirstFile> TakeFirstFile(std::string& range_metadata) {
  const size_t end = range_metadata.size() - sizeof(uint32_t);
  const size_t start = end - LoadUnaligned<uint32_t>(&range_metadata[end]);
  std::optional<FirstFile> first;
  if (start < end) {
    std::string scratch;
    Decoder in(std::string_view(range_metadata).substr(start), scratch);
    first = FirstFile{FileKind::Decode(in), ValueCodec<std::string>::Decode(in)};
  }
  range_metadata.resize(start);
  return first;
}

[[noreturn]] void RefuseMixture(const FirstFile& file, const FirstFile& first) {
  if (file.kind.format != first.kind.format) {
    throw BadInput(fmt::format(
        "{}: by its name it is {}, but {} is {}; name files of one format, or give --format",
        file.name, NameOf(file.kind.format), first.name, NameOf(first.kind.format)));
  }
  throw BadInput(fmt::format("{}: its NAME=VALUE directories give other columns than those of {}",
                             file.name, first.name));
}

// Whether the first row of the file has the last column that `reader` selects, named exactly
// `name`.
bool HasLastColumn(RowReader& reader, const FileRange& file_range, std::string_view name) {
  try {
    reader.Open(file_range, RowReader::ReadLimit::kFileEnd);
    return reader.Advance() && reader.current().error.empty() &&
           reader.schema().columns.back().name == name &&
           reader.current().values.back().kind != Value::Kind::kMissing;
  } catch (const BadInput&) {
    return false;  // A format with a schema throws for an unknown column.
  }
}

}  // namespace

Input::Input(std::string name, const InputOptions& options, const OutputOptions& output)
    : name_(std::move(name)),
      options_(options),
      output_(output),
      format_(options.format),
      csv_(options.csv) {}

void Input::ReadOwnFormat(JobBase& job) {
  ReadFormat(job, name_ + "-format", "As --format, for this input only", format_, csv_);
}

Slot Input::Add(Use::Role role, KeySpec spec) {
  uses_.push_back({role, std::move(spec)});
  return uses_.size() - 1;
}

void Input::AddCondition(Condition condition) {
  const Slot slot = Add(Use::Role::kOperand, condition.column);
  conditions_.push_back({std::move(condition), slot});
}

void Input::AddTimeFormat(const InputOptions::TimeFormatOf& format) {
  uses_.push_back({Use::Role::kTimeFormat, format.column, format.format});
}

void Input::AddThoseOfOptions() {
  for (const KeySpec& type : options_.types) Add(Use::Role::kTyped, type);
  for (const InputOptions::TimeFormatOf& format : options_.time_formats) AddTimeFormat(format);
  for (const Condition& condition : options_.conditions) AddCondition(condition);
}

void Input::AddShown(const std::vector<KeySpec>& listed, Rest rest) {
  for (const KeySpec& column : listed) Add(Use::Role::kListed, column);
  rest_ = listed.empty() ? rest : Rest::kNothing;
}

bool Input::has_typed_output() const {
  return std::ranges::any_of(
      uses_, [](const Use& use) { return use.spec.has_type && use.role != Use::Role::kKey; });
}

std::string Input::Prescan(const Task& task, const FileRange& file_range) {
  const FileKind kind = KindOf(file_range);
  Source& source = SourceFor(kind);
  Encoder first_file;
  // One process may run several tasks in turn, and each needs a prescanner of its own.
  if (source.prescanner_task != &task || source.prescanner_index != task.index()) {
    source.prescanner = source.format->NewPrescanner(source.prescanned);
    source.prescanner_task = &task;
    source.prescanner_index = task.index();
    kind.Encode(first_file);
    ValueCodec<std::string>::Encode(file_range.name, first_file);
  }
  Prescanner::Result result = source.prescanner->Prescan(file_range);
  if (file_range.file_index == 0 && file_range.begin == 0)
    CheckConditionValues(*source.format, file_range);
  if (file_range.is_output && result.title_rows > 0) {
    throw BadInput(
        fmt::format("{}:1: sorting in place would lose what stands above the header; keep it with "
                    "--comment, drop it with --skip-lines, or choose another --output",
                    file_range.name));
  }
  result.range_metadata += first_file.bytes();
  result.range_metadata += ViewAsBytes(static_cast<uint32_t>(first_file.size()));
  return std::move(result.range_metadata);
}

void Input::CheckConditionValues(const Format& format, const FileRange& file_range) const {
  for (const Where& where : conditions_) {
    const Condition& condition = where.condition;
    const auto is_column = [&](const std::string& name) {
      const Projection projection{
          .named = {{condition.column.column, condition.column.column_and_type}, {name}}};
      return HasLastColumn(*format.NewReader(projection, no_plan_), file_range, name);
    };
    if (condition.MayCompareColumns() && is_column(condition.value)) {
      condition.ThrowColumnValueError();
    }
    if (std::ranges::any_of(condition.ListEmbeddedNames(), is_column)) {
      condition.ThrowSecondConditionError();
    }
  }
}

void Input::Plan(std::span<std::string> range_metadata_list) {
  std::optional<FirstFile> first;
  for (std::string& range_metadata : range_metadata_list) {
    const std::optional<FirstFile> file = TakeFirstFile(range_metadata);
    if (!first) first = file;
    if (file && file->kind != first->kind) RefuseMixture(*file, *first);
  }
  for (auto& [kind, source] : sources_) source.prescanner_task = nullptr;
  plan_ = {.files = {.format = format_.value_or(FormatKind::kCsv)}};
  if (!first) return;
  const Source& source = SourceFor(first->kind);
  plan_ = {first->kind, source.format->BuildPlan(source.prescanned, range_metadata_list),
           ExtensionOfName(first->name) == ".csv"};
}

void Input::SetPlan(InputPlan plan, bool keeps_stored) {
  plan_ = std::move(plan);
  keeps_stored_ = keeps_stored && plan_.files.format == FormatKind::kParquet;
  uses_.resize(uses_.size() - std::exchange(late_uses_, 0));
  conditions_.resize(conditions_.size() - std::exchange(late_conditions_, 0));
}

size_t Input::AddNullColumn(std::string name) {
  // An input without rows has not described its named columns either.
  for (Slot slot = plan_.table.named.size(); slot < uses_.size(); ++slot) {
    plan_.table.named.push_back({.name = uses_[slot].spec.column});
  }
  plan_.table.columns.push_back({.name = std::move(name)});
  return plan_.table.columns.size() - 1;
}

Slot Input::AddAt(size_t place, Use use, const std::string& inner) {
  Column column = plan_.table.columns[place];
  column.column_index = place;
  if (!inner.empty()) column = {.name = column.name + inner};
  // JSON Lines know members by name alone, and a directory's column has no position.
  const bool is_by_name = !inner.empty() || plan_.files.format == FormatKind::kJsonLines ||
                          plan_.table.is_found_by_name ||
                          place + plan_.files.partitions.size() >= plan_.table.columns.size();
  use.spec.column = is_by_name ? column.name : std::to_string(place + 1);
  // A name takes precedence over a position, so the position must not be spelled like one.
  while (!is_by_name &&
         std::ranges::contains(plan_.table.columns, use.spec.column, &Column::name)) {
    use.spec.column.insert(0, "0");
  }
  use.spec.column_and_type.clear();
  plan_.table.named.push_back(std::move(column));
  uses_.push_back(std::move(use));
  ++late_uses_;
  return uses_.size() - 1;
}

void Input::AddConditionAt(size_t place, Condition condition, const std::string& inner) {
  const Slot slot = AddAt(place, {Use::Role::kOperand, condition.column}, inner);
  conditions_.push_back({std::move(condition), slot});
  ++late_conditions_;
}

Fields Input::fields() const {
  return {options_,
          uses_,
          {.format = plan_.files.format,
           .named = plan_.table.named,
           .all = plan_.table.columns,
           .keeps_stored = keeps_stored_,
           .delimiter = plan_.table.delimiter}};
}

bool Input::is_verbatim() const {
  return MayBeVerbatim(plan_.files) && output_.DelimiterFor(plan_) == plan_.table.delimiter;
}

std::unique_ptr<RowReader> Input::NewReader() {
  Projection::RemainingColumns rest =
      keeps_stored_ ? Projection::RemainingColumns::kRaw : Projection::RemainingColumns::kValues;
  if (rest_ == Rest::kNothing || rest_ == Rest::kNames) rest = Projection::RemainingColumns::kNone;
  if (is_verbatim()) rest = Projection::RemainingColumns::kBytes;
  selection_ = Select(rest);
  for (Slot slot = 0; slot < uses_.size(); ++slot) {
    selection_.named[slot].is_raw = !fields().Of(slot).stored_type.empty();
  }
  return WrapWithNulls(SourceFor(plan_.files).format->NewReader(selection_, plan_.table),
                       options_.nulls);
}

RowReader& Input::ReaderOfSample(const FileRange& file_range) {
  Source& source = SourceFor(KindOf(file_range));
  if (!source.sample_reader) {
    source.sample_reader =
        WrapWithNulls(source.format->NewReader(source.sampled, no_plan_), options_.nulls);
  }
  return *source.sample_reader;
}

Fields Input::FieldsOfSample(const FileRange& file_range, const Schema& schema) const {
  return {options_, uses_, {.format = KindOf(file_range).format, .named = schema.columns}};
}

FileKind Input::KindOf(const FileRange& file_range) const {
  const FormatKind by_name =
      FormatOfExtension(ExtensionOfName(file_range.name)).value_or(FormatKind::kCsv);
  return {format_.value_or(by_name), PartitionNamesOf(file_range)};
}

Input::Source& Input::SourceFor(const FileKind& files) {
  if (const auto found = sources_.find(files); found != sources_.end()) return found->second;
  if (files.format == FormatKind::kCsv) CheckHeaderIsKnown();

  Source& source = sources_[files];
  source.format = NewFormat(files.format, csv_);
  if (!files.partitions.empty()) {
    source.format = WithPartitions(std::move(source.format), files.partitions);
  }
  Projection::RemainingColumns rest = rest_ == Rest::kNothing
                                          ? Projection::RemainingColumns::kNone
                                          : Projection::RemainingColumns::kValues;
  const bool depends_on_files = files.format == FormatKind::kCsv && output_.may_change_delimiter();
  if (MayBeVerbatim(files) && !depends_on_files) rest = Projection::RemainingColumns::kBytes;
  source.prescanned = Select(rest);
  source.prescanned.only_lists_remaining = rest_ == Rest::kNames;
  source.sampled = Select(Projection::RemainingColumns::kNone);
  return source;
}

// A name shows that CSV has a header, and positions alone do not.
void Input::CheckHeaderIsKnown() const {
  const auto is_position = [](const Use& use) { return use.spec.position != 0; };
  const std::span<const Use> given = std::span(uses_).first(uses_.size() - late_uses_);
  if (!given.empty() && std::ranges::all_of(given, is_position) && !csv_.is_header_declared) {
    throw BadInput("with positions alone, say --header or --no-header");
  }
}

bool Input::MayBeVerbatim(const FileKind& files) const {
  return rest_ == Rest::kBytesIfSameFormat && files.partitions.empty() &&
         output_.KeepsFormat(files.format);
}

Projection Input::Select(Projection::RemainingColumns rest) const {
  Projection selection{.remaining_columns = rest};
  for (const Use& use : uses_) {
    selection.named.push_back({use.spec.column, use.spec.column_and_type});
  }
  return selection;
}

}  // namespace faro::table
