// A finding is its input's, and then that input's number. The plan is each input's in turn. A map's
// report is its input's number and report, what its cells have seen, and the command's own text.

#include "table/io/command.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "common/base/bytes.h"
#include "faro/value.h"

namespace faro::table {
namespace {

// Only a format without a header can leave this until the end.
void CheckColumnsWereFound(const InputReport& report, const Input& input) {
  if (!report.has_rows || input.plan().files.format != FormatKind::kJsonLines) return;
  for (Slot slot = 0; slot < input.uses().size(); ++slot) {
    const std::string name = input.fields().Of(slot).name();
    if (report.columns.at(name).is_in_a_record) continue;
    throw BadInput(fmt::format(
        "no record{} has a member {}; letter case matters, and a.b names b inside a",
        input.name().empty() ? "" : " of the " + input.name() + " input", QuoteText(name)));
  }
}

// Such a coordinator passes fewer reports on.
void RequireReports(size_t given, size_t tasks) {
  if (given != tasks) {
    throw BadInput("the coordinator is of an earlier release, and cannot run this job");
  }
}

}  // namespace

Command::Command(RawJob& job) : job_(job), input_options_(job), output_options_(job) {
  setenv("TZ", "UTC0", 1);  // strptime reads %s in the local zone.
  job.options().is_filter = true;
  job.options().reads_partition_directories = true;
  SetFiles(ResultWriter::Files::kOne);
}

Input& Command::AddInput(std::string name) {
  return inputs_.emplace_back(std::move(name), input_options_, output_options_);
}

void Command::SetFiles(ResultWriter::Files files) {
  files_ = files;
  const bool is_one = files == ResultWriter::Files::kOne;
  job_.options().form = is_one ? JobOptions::Form::kFile : JobOptions::Form::kDirectory;
  job_.options().lazy_parts = files == ResultWriter::Files::kChosen;
}

bool Command::ReadParts() {
  const auto parts =
      job_.OptionalParam<uint32_t>("parts", "Write a directory of this many ordered parts");
  if (!parts) return false;
  if (parts == 0 || parts > 100'000) job_.RejectParam("parts", "must be from 1 to 100000");
  if (output_options_.is_printed()) job_.RejectParam("parts", "needs --output FOLDER");
  SetFiles(ResultWriter::Files::kParts);
  job_.options().required_reducers = *parts;
  return true;
}

void Command::Map(Input& input, std::function<void(Records&, RawEmitter&)> map,
                  Records::Until until) {
  const auto number = std::ranges::find(inputs_, input.name(), &Input::name) - inputs_.begin();
  job_.MapFileRanges(input.name(), [this, &input, number, until, map = std::move(map)](
                                       FileRanges& file_ranges, RawEmitter& out) {
    if (job_.task().info().is_map) LoadPlan(job_.task().plan());
    Records records(job_, input, file_ranges, until);
    map(records, out);
    if (records.is_sample()) return;

    Encoder report;
    ValueCodec<uint8_t>::Encode(number, report);
    records.Finish().Encode(report);
    if (cells_->needs_types()) {
      for (const ValueStatistics& seen : cells_->seen()) report.Append(ViewAsBytes(seen));
    }
    report.Append(std::exchange(own_report_, ""));
    job_.task().Report(std::string(report.bytes()));
  });
}

void Command::SetTransform(Transform transform) {
  transform_ = std::move(transform);
  const auto run = [this](RawGroups& groups, RawEmitter& out) {
    LoadPlan(job_.task().plan());
    job_.task().Report(transform_->run(groups, out));
  };
  job_.ReduceAndMap(transform_->name, run, {.ungrouped = true});
}

void Command::Reduce(std::function<void(RawGroups&, ResultWriter&)> reduce) {
  job_.ReducePartition([this, reduce = std::move(reduce)](RawGroups& groups, Output& /*out*/) {
    Task& task = job_.task();
    LoadPlan(task.plan());
    if (transform_) {
      TakeTransformReports(earlier_reports_);
    } else if (ReducersNeedTypes()) {
      RequireReports(earlier_reports_.size(), task.info().maps);
      TakeReports(earlier_reports_);
    }
    ResultWriter writer(task, result_, cells_->seen(), files_);
    writer.Start();
    reduce(groups, writer);
    writer.Finish();
  });
}

int Command::Run() {
  Prepare();
  return job_.Run();
}

void Command::Prepare() {
  const auto is_name = [](const Use& use) { return use.spec.position == 0; };
  for (const Input& input : inputs_) {
    if (input_options_.csv.header == TableFormat::Header::kNone &&
        std::ranges::any_of(input.uses(), is_name)) {
      job_.RejectParam("no-header", "needs columns that are positions");
    }
  }
  if (output_options_.asks_for_parquet() && !job_.options().compression.empty()) {
    job_.RejectParam("output", "Parquet compresses its own pages, so its name ends in .parquet");
  }

  job_.Prescan(
      [this](const FileRange& file_range) { return Prescan(file_range); },
      [this](std::span<std::string> range_metadata_list) { return Plan(range_metadata_list); });
  job_.ReserveMemory([this] { return KeptMemory(); });
  if (transform_ || ReducersNeedTypes()) {
    job_.BeforeReduce([this](std::span<const std::string> reports) {
      earlier_reports_.assign(reports.begin(), reports.end());
    });
  }
  job_.FinishAll(
      [this](std::span<const std::string> of_maps, std::span<const std::string> of_reducers) {
        RunFinish(of_maps, of_reducers);
      });
}

std::string Command::Prescan(const FileRange& file_range) {
  if (check_on_worker_ && job_.task().index() == 0) std::exchange(check_on_worker_, nullptr)();
  const auto input = std::ranges::find(inputs_, file_range.input, &Input::name);
  return input->Prescan(job_.task(), file_range) + static_cast<char>(input - inputs_.begin());
}

std::string Command::Plan(std::span<std::string> range_metadata_list) {
  std::vector<std::vector<size_t>> places(inputs_.size());
  for (size_t place = 0; place < range_metadata_list.size(); ++place) {
    places[range_metadata_list[place].back()].push_back(place);
    range_metadata_list[place].pop_back();
  }
  Encoder plan;
  for (size_t number = 0; number < inputs_.size(); ++number) {
    std::vector<std::string> own;
    for (const size_t place : places[number]) own.push_back(std::move(range_metadata_list[place]));
    Input& input = inputs_[number];
    input.Plan(own);
    for (size_t i = 0; i < own.size(); ++i)
      range_metadata_list[places[number][i]] = std::move(own[i]);
    for (const std::string& note : input.plan().table.notes) job_.task().AddNote(note);
    input.plan().Encode(plan);
  }

  // What every task would find wrong is better said once, and before the work.
  LoadPlan(plan.bytes());
  CheckCompression();
  for (const Input& input : inputs_) {
    for (const Input::Where& where : input.conditions()) {
      const Filter checked(where.condition, input.fields().Of(where.slot));
    }
  }
  return std::string(plan.bytes());
}

void Command::LoadPlan(std::string_view plan) {
  std::string scratch;
  Decoder in(plan, scratch);
  std::vector<InputPlan> plans;
  while (in.remaining() > 0) plans.push_back(InputPlan::Decode(in));

  const FormatKind format = plans.front().files.format;
  const TablePlan& first = plans.front().table;
  const char delimiter = output_options_.DelimiterFor(plans.front());
  const bool is_csv = format == FormatKind::kCsv;
  result_ = {.format = output_options_.FormatFor(format),
             .delimiter = delimiter == CsvDialect::kBlanks ? ' ' : delimiter,
             .has_header = !is_csv || input_options_.csv.header != TableFormat::Header::kNone,
             .has_quotes = !is_csv || input_options_.csv.quotes || delimiter != first.delimiter,
             .decimal_mark = input_options_.value_formats.number.decimal_mark,
             .metadata = first.metadata};
  const bool keeps_stored = result_.format == FormatKind::kParquet && !transform_;
  for (size_t number = 0; number < inputs_.size(); ++number) {
    inputs_[number].SetPlan(std::move(plans[number]), keeps_stored);
  }
  if (const Input& input = inputs_.front(); input.is_verbatim()) {
    result_.format = format;
    result_.is_verbatim = true;
    result_.verbatim_header = input.plan().table.header;
  } else if (describe_) {
    describe_(result_);
    CheckColumns(result_);
  }
  cells_.emplace(result_);
}

uint64_t Command::KeptMemory() {
  const Task& task = job_.task();
  LoadPlan(task.plan());
  if (!task.info().is_map) {
    const auto own =
        static_cast<uint64_t>(reducer_share_ * static_cast<double>(task.info().memory));
    return own + ResultWriter::MemoryFor(task, result_);
  }
  uint64_t most = 0;
  for (const Input& input : inputs_) most = std::max(most, input.plan().table.reader_memory);
  return most;
}

void Command::TakeTransformReports(std::span<const std::string> reports) {
  RequireReports(reports.size(), job_.task().info().partitions);
  std::vector<ValueStatistics> seen = transform_->describe(reports, result_);
  CheckColumns(result_);
  cells_.emplace(result_);
  cells_->seen() = std::move(seen);
}

// Adds to what the cells have seen, too.
Command::Reports Command::TakeReports(std::span<const std::string> of_maps) {
  Reports reports{.inputs = std::vector<InputReport>(inputs_.size())};
  std::string scratch;
  for (const std::string& bytes : of_maps) {
    Decoder in(bytes, scratch);
    const uint8_t number = ValueCodec<uint8_t>::Decode(in);
    reports.inputs[number].Merge(InputReport::Decode(in));
    if (cells_->needs_types()) {
      for (ValueStatistics& seen : cells_->seen()) {
        seen.Merge(LoadUnaligned<ValueStatistics>(in.Take(sizeof seen).data()));
      }
    }
    reports.of_maps.emplace_back(in.Take(in.remaining()));
  }
  return reports;
}

void Command::RunFinish(std::span<const std::string> of_maps,
                        std::span<const std::string> of_reducers) {
  Task& task = job_.task();
  LoadPlan(task.plan());
  // The footer must have the reducers' types, so it too does without the maps' if they did.
  std::vector<ValueStatistics> seen = cells_->seen();
  Reports reports = TakeReports(of_maps);
  if (transform_) {
    const size_t count = std::min<size_t>(task.info().partitions, of_reducers.size());
    reports.of_transforms.assign(of_reducers.begin(), of_reducers.first(count).end());
    of_reducers = of_reducers.subspan(count);
    TakeTransformReports(reports.of_transforms);
  }
  if (transform_ || ReducersNeedTypes()) seen = cells_->seen();

  for (size_t number = 0; number < inputs_.size(); ++number) {
    CheckColumnsWereFound(reports.inputs[number], inputs_[number]);
    reports.inputs[number].CheckDecimalPoints();
  }
  SummarizeRecords(task, input_options_);
  if (finish_) finish_(reports);

  if (job_.options().form == JobOptions::Form::kNothing ||
      !ResultWriter::NeedsEnd(task, result_, files_)) {
    return;
  }
  RequireReports(of_reducers.size(), task.info().partitions);
  ResultWriter(task, result_, seen, files_).EndJoinedFile(of_reducers);
}

// Parquet that was not asked for comes of Parquet, whose own columns need no types.
bool Command::ReducersNeedTypes() const {
  if (output_options_.asks_for_parquet()) return true;
  return output_options_.may_be_parquet() &&
         (computes_columns_ || std::ranges::any_of(inputs_, &Input::has_typed_output));
}

void Command::CheckCompression() const {
  if (result_.format == FormatKind::kParquet && !job_.options().compression.empty()) {
    throw BadInput(
        "the result is Parquet, which compresses its own pages; leave out the compression, or give "
        "another --output-format");
  }
}

}  // namespace faro::table
