#pragma once

#include <stdexcept>
#include <stop_token>
#include <string>
#include <vector>

#include "proto/task.pb.h"

namespace faro {

// A multipart upload of one output file to an object store. The upload may be incomplete.
struct PendingUpload {
  std::string name;
  std::string id;   // Empty if a journal of format 1 recorded it.
  std::string url;  // Set only by BeginUpload.
};

// Thrown if both publishing and its rollback fail. The job's staging directory then contains the
// previous output, and must not be removed.
struct RollbackError : std::runtime_error {
  using runtime_error::runtime_error;
};

// Publishes the files of a job's committed attempts as the job's output, in one kind of storage. A
// committer is stateless, and therefore thread-safe. Every call may block on the storage.
class Committer {
 public:
  using CommittedTasks = std::vector<pb::TaskRecord>;

  // Returns whether the committer can concatenate several parts into one file.
  virtual bool CanJoinParts() const = 0;
  // Validates the outputs in plan.spec(), and sets their resolved paths in `plan`. Throws kBadInput
  // if the job may not write them. Output for stdout is stored under `spool`.
  virtual void PlanOutput(pb::JobPlan& plan, const std::string& spool,
                          const std::stop_token& stop) const = 0;

  // Called before a job starts or resumes. Creates the staging directory, and removes the files of
  // attempts that are not in `committed_tasks`.
  virtual void Prepare(const pb::JobPlan& plan, const CommittedTasks& committed_tasks) const = 0;
  // Returns the directory in which `attempt` creates its files. Does not block.
  virtual std::string GetAttemptDirectory(const pb::JobPlan& plan, uint64_t attempt) const = 0;
  // Removes the files of an uncommitted attempt, on a best-effort basis.
  virtual void DiscardAttempt(const pb::JobPlan& plan, uint64_t attempt) const = 0;

  // An attempt that cannot access its directory either writes through the coordinator (Write) or
  // uploads its files (BeginUpload). A committer throws kBadInput for the method that it does not
  // support.
  virtual void Write(const pb::JobPlan& plan, uint64_t attempt,
                     const pb::StorageRequest::Write& write) const = 0;
  virtual PendingUpload BeginUpload(const pb::JobPlan& plan, const std::string& name) const = 0;
  virtual void AbortUpload(const PendingUpload& upload) const = 0;

  // Called before an attempt is committed. Throws unless the attempt's files contain the bytes that
  // `result` reports. Sets the files' versions in `result`, so that Publish rereads only the files
  // that change afterwards.
  virtual void VerifyAttempt(const pb::JobPlan& plan, uint64_t attempt,
                             pb::TaskResult& result) const = 0;

  // Publishes the files of `committed_tasks`. Idempotent: after a crash at any point, a second call
  // completes the publication and does not repeat it.
  virtual void Publish(const pb::JobPlan& plan, const CommittedTasks& committed_tasks) const = 0;
  // Removes the unpublished files and `uploads` of a job that has ended.
  virtual void CleanUpJob(const pb::JobPlan& plan, const std::vector<PendingUpload>& uploads,
                          const std::stop_token& stop) const = 0;

 protected:
  ~Committer() = default;
};

}  // namespace faro
