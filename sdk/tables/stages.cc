#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "faro/internal/table_stages.h"
#include "sdk/tables/record_source.h"
#include "sdk/tables/result_sink.h"
#include "table/io/command.h"

namespace faro::internal {
namespace {

bool HasNanoseconds(const OutputColumn& column) {
  return column.type.ticks_per_second == std::nano::den;
}

// A reducer learns the unit of a column's times from what the maps have seen.
void AnnounceNanoseconds(std::span<const OutputColumn> columns, table::CellEncoder& cells) {
  for (size_t i = 0; i < columns.size(); ++i) {
    if (!HasNanoseconds(columns[i])) continue;
    cells.seen()[i].Add(table::Value::FromTimestamp(table::Value::Kind::kTime, {.nanoseconds = 1}));
  }
}

void DescribeResult(std::span<const OutputColumn> columns, table::Result& result) {
  result.has_header = true;
  result.has_quotes = true;
  result.metadata.clear();
  for (const OutputColumn& column : columns) {
    result.columns.push_back({column.name, ResultKindOf(column.type)});
  }
}

void ReadParts(table::Command& command) {
  JobBase& job = command.job();
  const auto parts = job.OptionalParam<uint32_t>("parts", "Write a directory of this many parts");
  if (!parts) return;
  if (*parts == 0 || *parts > 100'000) job.RejectParam("parts", "must be from 1 to 100000");
  if (command.output_options().is_printed()) job.RejectParam("parts", "needs --output FOLDER");
  command.SetFiles(table::ResultWriter::Files::kParts);
  job.options().required_reducers = *parts;
}

}  // namespace

struct TableStages::State {
  explicit State(RawJob& job) : command(job) {}

  table::Command command;
  std::set<std::string> inputs;
  std::vector<OutputColumn> output;
};

TableStages::TableStages(RawJob& job) : state_(std::make_unique<State>(job)) {
  ReadParts(state_->command);
  job.AddCheck([this] { return state_->output.empty() ? "a TableJob needs a Reduce" : ""; });
}

TableStages::~TableStages() = default;

void TableStages::Map(std::string_view input, const std::vector<std::string>& columns,
                      std::function<void(ScalarSource&, RawEmitter&)> map) {
  table::Command& command = state_->command;
  if (columns.empty()) command.job().RejectArguments("the job reads a table, but names no column");
  if (!state_->inputs.emplace(input).second) {
    command.job().RejectArguments("the job has two maps for one input");
  }
  table::Input& table = command.AddInput(std::string(input));
  std::vector<InputColumn> named;
  for (const std::string& column : columns) {
    const table::KeySpec spec = table::KeySpec::Parse(column);
    named.push_back({spec.column, column, table.Add(table::Use::Role::kKey, spec)});
  }
  table.AddThoseOfOptions();

  command.Map(table, [this, &command, named, map = std::move(map)](table::Records& records,
                                                                   RawEmitter& out) {
    if (!records.is_sample()) AnnounceNanoseconds(state_->output, command.cells());
    RecordSource source(records, named, out, !command.input_options().rejects.empty());
    map(source, source.emitter());
  });
}

void TableStages::Reduce(std::vector<OutputColumn> columns,
                         std::function<void(RawGroups&, ScalarSink&)> reduce) {
  table::Command& command = state_->command;
  std::set<std::string_view> names;
  for (const OutputColumn& column : columns) {
    if (names.insert(column.name).second) continue;
    command.job().RejectArguments(
        fmt::format("the job writes two columns named {}", QuoteText(column.name)));
  }
  state_->output = std::move(columns);
  if (std::ranges::any_of(state_->output, HasNanoseconds)) command.SetComputesColumns();

  command.Describe([this](table::Result& result) { DescribeResult(state_->output, result); });
  command.Reduce(
      [this, &command, reduce = std::move(reduce)](RawGroups& groups, table::ResultWriter& writer) {
        ResultSink sink(state_->output, command.cells(), writer);
        reduce(groups, sink);
      });
}

void TableStages::Prepare() { state_->command.Prepare(); }

}  // namespace faro::internal
