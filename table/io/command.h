#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "faro/raw_job.h"
#include "table/io/cells.h"
#include "table/io/input.h"
#include "table/io/records.h"
#include "table/io/result.h"
#include "table/io/result_writer.h"

namespace faro::table {

// What the commands over tables share: their options for input and output, the prescan, the types
// and the ends of the result, and the summary. A command adds its inputs and says what it uses of
// them, gives its functions, and runs.
class Command {
 public:
  // For the last task.
  struct Reports {
    std::vector<InputReport> inputs;
    std::vector<std::string> of_maps;  // What they gave to Report, in input order.
    std::vector<std::string> of_transforms;
  };

  // A stage between the maps and the reducers, for a command whose columns are not known until its
  // groups are done.
  struct Transform {
    std::string name;
    // Takes a partition, and emits to the same one. Returns the task's report.
    std::function<std::string(RawGroups&, RawEmitter&)> run;
    // From all those reports, gives the result its columns. Returns what each of them has had.
    std::function<std::vector<ValueStatistics>(std::span<const std::string> reports, Result&)>
        describe;
  };

  explicit Command(RawJob& job);

  RawJob& job() { return job_; }
  const InputOptions& input_options() const { return input_options_; }
  const OutputOptions& output_options() const { return output_options_; }

  // The result has the format of the first, unless the user says another.
  Input& AddInput(std::string name);
  void SetFiles(ResultWriter::Files files);
  // Reads --parts, for a command whose partitions are ranges. Returns whether it is given.
  bool ReadParts();
  // The result has columns that the command computes, whose types depend on the input's values.
  void SetComputesColumns() { computes_columns_ = true; }

  // One of the first tasks calls it, so that what only a worker can check is said once, and early.
  void CheckOnWorker(std::function<void()> check) { check_on_worker_ = std::move(check); }
  // Gives the result its columns, once the inputs are planned. Every task calls it, and the first
  // may throw BadInput for what only the plan shows to be wrong.
  void Describe(std::function<void(Result&)> describe) { describe_ = std::move(describe); }
  void Map(Input& input, std::function<void(Records&, RawEmitter&)> map,
           Records::Until until = Records::Until::kFileRangeEnd);
  void SetTransform(Transform transform);
  void Reduce(std::function<void(RawGroups&, ResultWriter&)> reduce);
  // A reducer needs this share of its memory for itself.
  void KeepForReducer(double share) { reducer_share_ = share; }
  void Finish(std::function<void(const Reports&)> finish) { finish_ = std::move(finish); }
  [[nodiscard]] int Run();
  // All of that but the job's own Run, for a caller that starts the job in another way.
  void Prepare();

  // In a task, unless it reads a sample.
  const Result& result() const { return result_; }
  CellEncoder& cells() { return *cells_; }
  // In a reducer: what the transform of its partition returned.
  std::string_view transform_report() { return earlier_reports_.at(job_.task().index()); }
  // From a map, to Finish.
  void Report(std::string text) { own_report_ = std::move(text); }

 private:
  std::string Prescan(const FileRange& file_range);
  std::string Plan(std::span<std::string> range_metadata_list);
  void LoadPlan(std::string_view plan);
  uint64_t KeptMemory();
  void TakeTransformReports(std::span<const std::string> reports);
  Reports TakeReports(std::span<const std::string> of_maps);
  void RunFinish(std::span<const std::string> of_maps, std::span<const std::string> of_reducers);
  bool ReducersNeedTypes() const;
  void CheckCompression() const;

  RawJob& job_;
  const InputOptions input_options_;
  const OutputOptions output_options_;
  std::deque<Input> inputs_;
  ResultWriter::Files files_ = ResultWriter::Files::kOne;
  bool computes_columns_ = false;
  double reducer_share_ = 0;
  std::function<void()> check_on_worker_;
  std::function<void(Result&)> describe_;
  std::optional<Transform> transform_;
  std::function<void(const Reports&)> finish_;

  // Of the running task.
  Result result_;
  std::optional<CellEncoder> cells_;
  std::vector<std::string> earlier_reports_;  // Of the stage before a reducer.
  std::string own_report_;
};

}  // namespace faro::table
