#pragma once

#include "common/output/committer.h"

namespace faro {

// Publishes a job's output atomically and durably. Each attempt writes to its own subdirectory of a
// hidden staging directory next to the output. Publish collects the committed attempts' files
// there, and publishes them with one rename: of a directory, or of the file that concatenates them.
//
// If Publish throws anything but RollbackError, the main and side outputs are unchanged.
class LocalCommitter final : public Committer {
 public:
  bool CanJoinParts() const override { return true; }
  void PlanOutput(pb::JobPlan& plan, const std::string& spool,
                  const std::stop_token& stop) const override;
  void Prepare(const pb::JobPlan& plan, const CommittedTasks& committed_tasks) const override;
  std::string GetAttemptDirectory(const pb::JobPlan& plan, uint64_t attempt) const override;
  void DiscardAttempt(const pb::JobPlan& plan, uint64_t attempt) const override;
  void Write(const pb::JobPlan& plan, uint64_t attempt,
             const pb::StorageRequest::Write& write) const override;
  PendingUpload BeginUpload(const pb::JobPlan& plan, const std::string& name) const override;
  void AbortUpload(const PendingUpload& upload) const override;
  void VerifyAttempt(const pb::JobPlan& plan, uint64_t attempt,
                     pb::TaskResult& result) const override;
  void Publish(const pb::JobPlan& plan, const CommittedTasks& committed_tasks) const override;
  void CleanUpJob(const pb::JobPlan& plan, const std::vector<PendingUpload>& uploads,
                  const std::stop_token& stop) const override;
};

}  // namespace faro
