#pragma once

// Jobs that read and write tables: CSV, JSON Lines, Parquet and access logs. They link
// faro::tables. docs/jobs.md is the guide, and examples/traffic.cc a complete example.

#include <array>
#include <concepts>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "faro/internal/table_stages.h"
#include "faro/job.h"
#include "faro/optional.h"
#include "faro/time.h"

namespace faro {

// The types that a column can be read or written as: text, an integer, bool, float, double, Date,
// Time or a std::chrono::sys_time from seconds to nanoseconds; or a std::optional of any of those.
template <class T>
concept ColumnValue = internal::NonNullScalar<T> ||
                      (internal::Optional<T> && internal::NonNullScalar<typename T::value_type>);

// A record's values in the columns that were passed to Map. Views are valid until the map returns.
class InputRow {
 public:
  explicit InputRow(internal::ScalarSource& source) : source_(source) {}

  // Returns a value by its zero-based index or its name in that column list. Throws BadRecord if
  // the value is not a T. An empty value is valid only for text and std::optional.
  template <ColumnValue T = std::string_view>
  T Get(size_t column) const {
    return internal::FromScalar<T>(source_.Read(column, internal::kScalarType<T>));
  }
  template <ColumnValue T = std::string_view>
  T Get(std::string_view name) const {
    return Get<T>(source_.GetColumnIndex(name));
  }
  template <ColumnValue... T>
  std::tuple<T...> As() const {
    return [&]<size_t... I>(std::index_sequence<I...>) {
      return std::tuple<T...>{Get<T>(I)...};
    }(std::index_sequence_for<T...>());
  }

 private:
  internal::ScalarSource& source_;
};

// A reducer's part of the result, with the column types T.
template <ColumnValue... T>
class TableOutput {
  static_assert(sizeof...(T) > 0, "A table needs at least one column");

 public:
  // One name per column.
  struct Names {
    Names(std::conditional_t<true, std::string, T>... names)
        : columns{{std::move(names), internal::kScalarType<T>}...} {}

    std::vector<internal::OutputColumn> columns;
  };

  explicit TableOutput(internal::ScalarSink& sink) : sink_(sink) {}

  // Writes one row. Throws BadRecord for a value that the output format cannot represent.
  void Row(const T&... values) { sink_.Write(std::array{internal::ToScalar(values)...}); }

 private:
  internal::ScalarSink& sink_;
};

// A Job whose input and result are tables. It takes the options that `faro sort` has for both.
template <class K, class V = NoValue, class Grouping = GroupBy<internal::CountKeyFields<K>()>,
          class Partitioning = PartitionBy<Grouping::kFields>>
class TableJob : public Job<K, V, Grouping, Partitioning> {
  using Base = Job<K, V, Grouping, Partitioning>;

 public:
  using Base::Base;
  using typename Base::Emitter;
  using typename Base::Group;
  using typename Base::Groups;

  // Calls `map` for each record that passes --where. Only `columns` are read: each is a name, a
  // path such as a.b or a position from 1, and may end in a type as for --key. If `map` throws
  // BadRecord, --rejects diverts the record to its file, and discards the records emitted for it.
  void Map(std::string_view input, const std::vector<std::string>& columns,
           std::invocable<const InputRow&, Emitter&> auto map) {
    stages_.Map(input, columns,
                [this, map](internal::ScalarSource& source, RawEmitter& raw) mutable {
                  Emitter out(raw, *this);
                  const InputRow row(source);
                  source.ForEach([&] { map(row, out); });
                });
  }
  void Map(const std::vector<std::string>& columns,
           std::invocable<const InputRow&, Emitter&> auto map) {
    Map("", columns, std::move(map));
  }

  // Declares the output columns, as in Reduce<std::string_view, int64_t>({"user", "clicks"}, ...).
  template <ColumnValue... T>
  void Reduce(TableOutput<T...>::Names names,
              std::invocable<Group&, TableOutput<T...>&> auto reduce) {
    ReducePartition<T...>(std::move(names),
                          [reduce](Groups& groups, TableOutput<T...>& out) mutable {
                            for (Group& group : groups) reduce(group, out);
                          });
  }
  template <ColumnValue... T>
  void ReducePartition(TableOutput<T...>::Names names,
                       std::invocable<Groups&, TableOutput<T...>&> auto reduce) {
    stages_.Reduce(std::move(names.columns),
                   [reduce](RawGroups& raw, internal::ScalarSink& sink) mutable {
                     Groups groups(raw);
                     TableOutput<T...> out(sink);
                     reduce(groups, out);
                   });
  }

  [[nodiscard]] int Run() {
    stages_.Prepare();
    return Base::Run();
  }
  // `input` is parsed as CSV, unless the job's arguments include --format.
  TestResult RunOn(std::string_view input) { return RunOn({{"", std::string(input)}}); }
  TestResult RunOn(std::initializer_list<NamedText> inputs) {
    stages_.Prepare();
    return Base::RunOn(inputs);
  }

 private:
  // Hides the methods that do not read or write tables, and those that TableStages uses itself.
  using Base::BeforeReduce;
  using Base::Finish;
  using Base::FinishAll;
  using Base::Generate;
  using Base::MapCsv;
  using Base::MapFileRanges;
  using Base::MapFixed;
  using Base::MapRecords;
  using Base::MapSplit;
  using Base::MapTable;
  using Base::Prescan;
  using Base::ReduceAndMap;
  using Base::ReserveMemory;

  internal::TableStages stages_{*this};
};

}  // namespace faro
