#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <thread>
#include <vector>

#include "common/base/durable_file.h"
#include "common/output/written_file.h"
#include "proto/journal.pb.h"

namespace faro {

// Builds a single-file result while its reducers still run: appends each finished part to the
// first, in order, and removes that part. Disk writes thus overlap with the reducers, and disk
// usage stays close to the size of the result. The progress is not recoverable after a restart, so
// only jobs that are never resumed use this class.
class PartJoiner {
 public:
  // `plan` must outlive the joiner.
  explicit PartJoiner(const pb::JobPlan& plan);

  // Queues the record of a committed reduce task. Records may arrive in any order. Does not block.
  void Add(const pb::TaskRecord& task_record);
  // Waits until all added parts are joined and synced, and replaces them in `committed_tasks` with
  // the joined file. Throws if joining failed.
  void Finish(std::vector<pb::TaskRecord>& committed_tasks);
  // Stops the thread, and waits until it no longer accesses any file.
  void Stop();

 private:
  void Run(const std::stop_token& stop);
  void AppendParts(const pb::TaskRecord& task_record);

  const pb::JobPlan& plan_;

  std::mutex mutex_;
  std::condition_variable_any added_;
  std::map<uint32_t, pb::TaskRecord> pending_records_;  // Keyed by task index.
  bool is_input_complete_ = false;

  // Only thread_ accesses the following members until it exits.
  std::optional<DurableFile> joined_;
  fs::path joined_path_;
  uint64_t joined_size_ = 0;
  std::vector<WrittenFile> parts_;  // The parts of the joined file.
  std::set<fs::path> appended_;
  std::exception_ptr failure_;

  std::jthread thread_;
};

}  // namespace faro
