#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "table/io/command.h"
#include "table/io/gap.h"

namespace faro::group {

struct Aggregate {
  enum class Kind { kCount, kSum, kMean, kMin, kMax, kFirst, kLast };

  Kind kind;
  std::string_view name;    // As in its option, and in its column's name.
  table::Slot operand = 0;  // What is added or compared.
  table::Slot shown = 0;    // What is written as it is.
};

struct Options {
  // Reads the command line, whose `words` give the order of the aggregates, and tells the command
  // what it reads.
  Options(table::Command& command, const std::vector<std::string_view>& words);

  table::Input& input;
  std::vector<table::Slot> by;
  std::vector<table::Slot> by_shown;
  std::vector<table::Slot> order;
  std::optional<table::Gap> session;
  std::vector<Aggregate> aggregates;

  // In the result.
  size_t first_aggregate_column() const { return by.size() + (session ? 1 : 0); }

 private:
  void ReadAggregates(JobBase& job, const std::vector<std::string_view>& words);
  void AddAggregate(Aggregate aggregate, const table::KeySpec& column);
};

}  // namespace faro::group
