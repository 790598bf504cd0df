#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "common/output/committer.h"
#include "proto/cluster.pb.h"

struct sqlite3;

namespace faro::coordinator {

// The coordinator's durable state, in SQLite. Not thread-safe. A change that throws has no effect.
//
// Changes to jobs survive a power failure. Changes to tasks survive a crash of the process; after a
// power failure the last few may be missing, which only means that those tasks are re-executed.
class Journal {
 public:
  // An empty `path` creates an in-memory journal. Throws if the journal has a newer format.
  explicit Journal(const std::string& path);

  // Returns the number of earlier coordinators that have used this journal, and increments it.
  uint64_t AllocateEpoch();

  struct StoredJob {
    pb::JobStatus status;
    // These three are retained until the job's files have been cleaned up.
    std::optional<pb::JobPlan> plan;
    std::vector<pb::TaskRecord> task_records;
    std::vector<pb::AttemptStatus> timeline;  // Sorted by attempt id.
  };
  std::vector<StoredJob> Load();

  void AddJob(const pb::JobStatus& status, const pb::JobPlan& plan);
  // Also makes all earlier changes to tasks survive a power failure.
  void SaveDetail(const std::string& job, const pb::JobDetail& detail);
  // If `compact` is set, also calls Compact in the same transaction.
  void EndJob(const pb::JobStatus& status, const pb::JobDetail& detail, bool compact = false);
  // A file beside the journal reserves disk space, so that jobs can still end on a full disk. This
  // releases part of that space, and returns false if none is left. AddJob reserves it again.
  bool ReleaseReservedSpace();
  pb::JobDetail ReadDetail(const std::string& job);
  // Deletes the job's plan, task records, timeline and uploads.
  void Compact(const std::string& job);
  void RemoveJob(const std::string& job);

  void AddUpload(const std::string& job, const PendingUpload& upload);
  std::vector<PendingUpload> ListUploads(const std::string& job);

  void AddTaskRecord(const std::string& job, const pb::TaskRecord& task_record);
  void RemoveTaskRecords(const std::string& job, uint32_t stage);
  // Makes all earlier changes survive a power failure.
  void Sync();
  // Inserts or replaces the timeline entry of `attempt`.
  void SaveAttemptStatus(const std::string& job, const pb::AttemptStatus& attempt);
  void AddAttempt(const std::string& job, const pb::AttemptRecord& attempt);
  // Returns up to `max_count` records with attempt ids above `after`, sorted by id.
  std::vector<pb::AttemptRecord> ListAttempts(const std::string& job, uint64_t after,
                                              bool only_failed, int max_count);
  // Returns up to `max_count` records with positions above `after`, in insertion order.
  std::vector<pb::AttemptRecord> ListAttemptsInInsertionOrder(const std::string& job,
                                                              uint64_t after, int max_count);

 private:
  using Value = std::variant<uint64_t, std::string>;
  using Row = std::vector<std::string>;

  void MigrateFromFormat1();
  std::vector<Row> ExecuteSql(const char* statement, const std::vector<Value>& values = {});
  // Runs the statements of `change` in one transaction, and syncs it to disk.
  void RunDurableTransaction(const std::function<void()>& change);
  template <class Message>
  Message Decode(const std::string& bytes) const;

  void ReserveSpace() const;

  std::string path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_;
};

}  // namespace faro::coordinator
