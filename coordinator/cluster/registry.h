#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <set>
#include <stop_token>

#include "coordinator/cluster/dispatcher.h"

namespace faro::coordinator {

// The clients' view of all retained jobs, from submission until removal. Thread-safe. Its lock is
// acquired before the dispatcher's, and is never held during disk or network I/O.
class Registry {
 public:
  Registry(const Options& options, Dispatcher& dispatcher, JournalWriter& journal_writer)
      : options_(options), dispatcher_(dispatcher), journal_writer_(journal_writer) {}

  // Loads the jobs in the journal, and resumes the unfinished ones. Call it once, before any worker
  // can join.
  void ResumeJobs();
  // Runs the cleanups that ResumeJobs found incomplete. It may block for minutes.
  void RunPendingCleanups();
  // Unblocks pending calls, and rejects new jobs.
  void Stop();

  // `plan` is called only if the job is new, and is stopped by Cancel and Stop. The job is in the
  // journal when Submit returns.
  using Planner = std::function<pb::JobPlan(const std::stop_token&)>;
  pb::JobStatus Submit(const JobId& id, const Planner& plan);
  // Finalizes a job that has left the dispatcher. Blocks until the job has ended.
  void FinalizeJob(const JobRecord& job, pb::JobStatus status);

  // Each throws kNotFound for an unknown job.
  pb::JobStatus GetJobStatus(const JobId& id, Time timeout);
  // Waits for the job's end, which is success if it was already being published.
  pb::JobStatus Cancel(const JobId& id);
  pb::JobDetail GetJobDetail(const JobId& id);
  // Returns one page of attempt records with ids above `after`.
  std::vector<pb::AttemptRecord> ReadLogPage(const JobId& id, AttemptId after, bool only_failed);
  // Calls `consume_record` for each record, with those of running attempts last. No lock is held
  // during the calls.
  void ReadLogs(const pb::LogsRequest& request,
                const std::function<void(const pb::AttemptRecord&)>& consume_record);

  pb::JobList ListJobs(const pb::JobListRequest& request = {});
  std::vector<std::shared_ptr<const JobRecord>> ListUnfinishedJobs();
  // Counts the jobs that have ended since this coordinator started, by state.
  std::map<pb::JobStatus::State, uint64_t> GetEndedJobCounts();
  void RemoveExpiredJobs();

 private:
  struct Job {
    pb::JobStatus status;  // The initial status, and the final one once the job has ended.
    std::shared_ptr<JobRecord> record;  // Null once the job has ended and its files are cleaned up.
    bool is_accepted = true;  // If false, the entry only reserves the job's id and outputs.
    std::string delay_cause;  // Why the job's end cannot be journaled yet.
  };

  pb::JobPlan PlanUnlessStopped(const JobId& id, const Planner& plan);
  // Returns false if a concurrent duplicate call has already submitted the job.
  bool ReserveJob(const std::shared_ptr<JobRecord>& record, const pb::JobStatus& status);
  void AcceptJob(const std::shared_ptr<JobRecord>& record, const pb::JobStatus& status);
  // The files of `retained_attempts` are not removed.
  void PrepareAndStart(const std::shared_ptr<JobRecord>& record,
                       const std::vector<pb::TaskRecord>& retained_attempts);
  // First waits for any submission of `id` that is in progress.
  bool ContainsJob(const JobId& id, std::unique_lock<std::mutex>& lock);
  std::shared_ptr<JobRecord> GetJobRecord(const JobId& id);

  // These methods require mutex_ to be held.
  Job& GetJobLocked(const JobId& id);
  pb::JobStatus BuildStatusLocked(const Job& job);

  const Options& options_;
  Dispatcher& dispatcher_;
  JournalWriter& journal_writer_;
  std::stop_source stop_;
  std::vector<pb::JobPlan> pending_cleanups_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<JobId, Job> jobs_;
  std::multimap<JobId, std::stop_source> being_planned_;
  std::map<pb::JobStatus::State, uint64_t> jobs_ended_;
};

}  // namespace faro::coordinator
