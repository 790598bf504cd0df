#pragma once

#include "common/output/committer.h"

namespace faro::coordinator {

// S3 has no rename. Attempts write their files as multipart uploads, which are invisible until
// completed. The coordinator completes the committed attempts' uploads and writes _SUCCESS last.
// Readers must wait for _SUCCESS.
//
// A job replaces only the objects that were pinned in its plan, by conditional writes. Since a
// condition covers one object, a job that publishes several objects also holds a lock object under
// the output prefix. If Publish throws, no newer object of another job has been modified, and the
// previous result has been restored from its S3Backup. If the rollback fails, CleanUpJob retries
// it.
class S3Committer final : public Committer {
 public:
  bool CanJoinParts() const override { return false; }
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

}  // namespace faro::coordinator
