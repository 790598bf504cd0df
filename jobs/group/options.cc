#include "jobs/group/options.h"

#include <array>
#include <deque>
#include <map>
#include <string>

namespace faro::group {
namespace {

using Role = table::Use::Role;

struct AggregateOption {
  Aggregate::Kind kind;
  std::string_view name;
  std::string_view help;
};

constexpr std::array<AggregateOption, 6> kOptionsWithColumns = {{
    {Aggregate::Kind::kSum, "sum", "The exact sum of a column's numbers"},
    {Aggregate::Kind::kMean, "mean", "Their mean"},
    {Aggregate::Kind::kMin, "min", "COLUMN[:TYPE]: its least value"},
    {Aggregate::Kind::kMax, "max", "COLUMN[:TYPE]: its greatest value"},
    {Aggregate::Kind::kFirst, "first", "A column's value in the first row"},
    {Aggregate::Kind::kLast, "last", "Its value in the last row"},
}};

}  // namespace

Options::Options(table::Command& command, const std::vector<std::string_view>& words)
    : input(command.AddInput("")) {
  JobBase& job = command.job();
  for (const table::KeySpec& key :
       table::ReadColumns(job, "by", "COLUMN[:TYPE][:desc]: what makes a group; repeat it")) {
    by.push_back(input.Add(Role::kKey, key));
    by_shown.push_back(input.Add(Role::kShown, key));
  }
  for (const table::KeySpec& key :
       table::ReadColumns(job, "order", "COLUMN[:TYPE][:desc]: the order within a group")) {
    order.push_back(input.Add(Role::kKey, key));
  }
  session = table::Gap::Read(job, "session",
                             "A row for each run of rows at most this far apart, such as 30m");
  if (session && order.empty()) {
    job.RejectParam("session", "needs --order, with the column to measure, such as ts:time");
  }
  ReadAggregates(job, words);
  if (by.empty() && aggregates.empty()) {
    job.RejectArguments("say what to group by with --by, or what to total, as with --count");
  }
  input.AddThoseOfOptions();

  command.SetComputesColumns();
  if (command.ReadParts() && by.empty()) job.RejectParam("parts", "needs --by");
  if (by.empty()) job.options().required_reducers = 1;
}

void Options::ReadAggregates(JobBase& job, const std::vector<std::string_view>& words) {
  job.Param("count", false, "The number of rows");
  std::map<std::string_view, std::deque<table::KeySpec>> unplaced;
  for (const AggregateOption& option : kOptionsWithColumns) {
    for (const table::KeySpec& column : table::ReadColumns(job, option.name, option.help)) {
      if (column.descending || column.empty_first) job.RejectParam(option.name, "takes no order");
      unplaced[option.name].push_back(column);
    }
  }

  for (const std::string_view word : words) {
    if (word == "--") break;
    if (!word.starts_with("--")) continue;
    const std::string_view name = word.substr(2, word.find('=') - 2);
    if (name == "count") aggregates.push_back({Aggregate::Kind::kCount, "count"});
    for (const AggregateOption& option : kOptionsWithColumns) {
      std::deque<table::KeySpec>& columns = unplaced[option.name];
      if (option.name != name || columns.empty()) continue;
      AddAggregate({option.kind, option.name}, columns.front());
      columns.pop_front();
    }
  }
}

void Options::AddAggregate(Aggregate aggregate, const table::KeySpec& column) {
  using enum Aggregate::Kind;
  if (aggregate.kind != kFirst && aggregate.kind != kLast) {
    aggregate.operand = input.Add(Role::kOperand, column);
  }
  if (aggregate.kind != kSum && aggregate.kind != kMean) {
    aggregate.shown = input.Add(Role::kShown, column);
  }
  aggregates.push_back(aggregate);
}

}  // namespace faro::group
