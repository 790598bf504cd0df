#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "faro/output.h"
#include "faro/task.h"
#include "table/column_type.h"
#include "table/io/result.h"
#include "table/row_writer.h"

namespace faro::table {

// Writes a task's share of the result.
class ResultWriter {
 public:
  enum class Files {
    kOne,     // The tasks' parts are joined.
    kParts,   // Each is a file of its own.
    kChosen,  // By StartFile.
  };

  // `seen` is by column, over the whole result. The result must outlast the writer.
  ResultWriter(Task& task, const Result& result, std::span<const ValueStatistics> seen,
               Files files);

  // For a reducer, before and after its rows.
  void Start();
  void Finish();

  // Takes a row's cells, or for a verbatim result its bytes.
  void Write(std::string_view row) { rows_->Write(row); }
  void StartFile(std::string_view name);

  // For the last task, with what the reducers' Finish reported.
  void EndJoinedFile(std::span<const std::string> parts);
  static bool NeedsEnd(const Task& task, const Result& result, Files files);

  // That a writer of the result holds.
  static uint64_t MemoryFor(const Task& task, const Result& result);

 private:
  void EndFile();

  Task& task_;
  const Result& result_;
  Files files_;
  std::unique_ptr<RowWriter> rows_;
  bool has_open_file_ = false;
};

}  // namespace faro::table
