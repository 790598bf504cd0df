#pragma once

// The untyped layer of faro/tables.h.

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "faro/internal/scalar.h"
#include "faro/raw_job.h"

namespace faro::internal {

// The records of a map task.
class ScalarSource {
 public:
  // Calls `map` for each record, and handles the exceptions that it throws.
  virtual void ForEach(const std::function<void()>& map) = 0;
  // Returns the current record's value in `column`. Throws BadRecord if it is not of `type`.
  virtual Scalar Read(size_t column, const ScalarType& type) = 0;
  virtual size_t GetColumnIndex(std::string_view name) const = 0;

 protected:
  ~ScalarSource() = default;
};

// The rows of a reduce task.
class ScalarSink {
 public:
  virtual void Write(std::span<const Scalar> row) = 0;

 protected:
  ~ScalarSink() = default;
};

struct OutputColumn {
  std::string name;
  ScalarType type;
};

// Adds the options, the prescan and the output of a table command to a job.
class TableStages {
 public:
  explicit TableStages(RawJob& job);
  TableStages(const TableStages&) = delete;
  TableStages& operator=(const TableStages&) = delete;
  ~TableStages();

  void Map(std::string_view input, const std::vector<std::string>& columns,
           std::function<void(ScalarSource&, RawEmitter&)> map);
  void Reduce(std::vector<OutputColumn> columns,
              std::function<void(RawGroups&, ScalarSink&)> reduce);
  // Call after Map and Reduce, and before the job runs.
  void Prepare();

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace faro::internal
