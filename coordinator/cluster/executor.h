#pragma once

#include <functional>
#include <map>
#include <memory>

#include "common/base/background_runner.h"
#include "coordinator/jobs/job_record.h"
#include "coordinator/jobs/journal_writer.h"
#include "coordinator/sessions/sessions.h"

namespace faro::coordinator {

// Executes the scheduler's actions: updates the job records, sends commands to workers, and queues
// journal writes. It never blocks. Not thread-safe.
class Executor {
 public:
  struct Callbacks {
    // Called when the job has left the scheduler, with this status. Its record no longer changes.
    std::function<void(std::shared_ptr<JobRecord>, pb::JobStatus)> on_end;
    // Called on the JournalWriter's thread when a journal write for the job has failed.
    std::function<void(const JobId&, const std::string& cause)> on_journal_failure;
  };

  Executor(Sessions& sessions, JournalWriter& journal_writer, BackgroundRunner& background,
           Callbacks callbacks, bool is_private);

  void AddJob(std::shared_ptr<JobRecord> job);
  // Ends a job that the scheduler has removed.
  void EndJob(const JobId& id, pb::JobStatus::State state, const std::string& error);
  // The jobs that are in the scheduler.
  const std::map<JobId, std::shared_ptr<JobRecord>>& jobs() const { return jobs_; }

  // The jobs that cannot continue, each with the cause.
  using Failures = std::map<JobId, std::string>;
  // `report` is the report that caused `actions`, or null.
  Failures Execute(const std::vector<Action>& actions, const pb::AttemptReport* report);

  // `attempt` must be live.
  void AppendLogTail(AttemptId attempt, const pb::LogTail& tail);
  // Returns the logs of the first `max_count` live attempts of `job` that have printed something
  // and have ids above `after`.
  std::vector<pb::AttemptRecord> GetLiveLogs(const JobRecord& job, AttemptId after,
                                             size_t max_count) const;

  // Returns the task of a live attempt if it was too large for the assignment, or else null.
  std::shared_ptr<const pb::Task> FindLargeTask(AttemptId attempt) const;
  const std::map<pb::AttemptStatus::Outcome, uint64_t>& attempts_ended() const {
    return attempts_ended_;
  }

 private:
  // The state that the actions of one step share.
  struct Step {
    const pb::AttemptReport* FindReport(AttemptId attempt) const;

    const pb::AttemptReport* report;
    Failures failures;
    std::map<AttemptId, std::string> logs;  // The logs of the attempts that failed or were lost.
  };

  void ExecuteAction(const StartAttempt& action, Step& step);
  void ExecuteAction(const GrantSlot& action, Step& step);
  void ExecuteAction(const AttemptAdopted& action, Step& step);
  void ExecuteAction(const AttemptEnded& action, Step& step);
  void ExecuteAction(const StageReopened& action, Step& step);
  void ExecuteAction(const RunsLost& action, Step& step);
  void ExecuteAction(const RunsReleased& action, Step& step);
  void ExecuteAction(const CheckpointReleased& action, Step& step);
  void ExecuteAction(const JobCompleted& action, Step& step);
  void ExecuteAction(const JobFailed& action, Step& step);
  void ExecuteAction(const WorkerRemoved& action, Step& step);

  // Adapts `assignment` to the protocol of `worker` and to the size limits. Returns an error
  // message if that is impossible, or else "".
  std::string AdaptAssignmentToWorker(pb::Assignment& assignment, const pb::JoinRequest& worker);
  void RecordCommit(const AttemptInfo& attempt, const pb::TaskResult& result, Step& step);
  pb::AttemptRecord BuildAttemptRecord(const JobRecord& job, AttemptId attempt) const;
  // A restarted coordinator adopts the attempts that the journal lists as live. The journal is
  // written in order, so it then also has every commit that they depend on.
  void SaveAttemptStatus(const JobId& job, const pb::AttemptStatus* attempt);
  void SaveAttemptLog(const AttemptEnded& action, Step& step);
  // Removes the files of an attempt whose output is unused, since they may be what fills the disk.
  void DiscardAttemptFiles(std::shared_ptr<JobRecord> job, AttemptId attempt);
  void QueueJournalWrite(const JobId& id, std::function<void(Journal&)> change);

  Sessions& sessions_;
  JournalWriter& journal_writer_;
  BackgroundRunner& background_;
  const Callbacks callbacks_;
  const bool is_private_;

  std::map<JobId, std::shared_ptr<JobRecord>> jobs_;
  std::map<AttemptId, std::shared_ptr<const pb::Task>> large_tasks_;
  std::map<AttemptId, pb::LogTail> live_logs_;
  std::map<pb::AttemptStatus::Outcome, uint64_t> attempts_ended_;
};

}  // namespace faro::coordinator
