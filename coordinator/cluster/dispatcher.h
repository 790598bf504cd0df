#pragma once

#include <condition_variable>
#include <mutex>

#include "coordinator/cluster/executor.h"
#include "coordinator/cluster/options.h"
#include "coordinator/core/scheduler.h"

namespace faro::coordinator {

// The scheduler's driver: converts calls into events, and passes the resulting actions to the
// Executor. Thread-safe. Its lock is never held during disk or network I/O, so nothing blocks a
// heartbeat.
class Dispatcher {
 public:
  // `on_end` is called with the lock held.
  Dispatcher(const Options& options, Sessions& sessions, JournalWriter& journal_writer,
             BackgroundRunner& background,
             std::function<void(std::shared_ptr<JobRecord>, pb::JobStatus)> on_end);

  // Ends all sessions, and rejects new ones. A private cluster also cancels its jobs.
  void Stop();
  void Tick();

  // For jobs.
  void StartJob(const std::shared_ptr<JobRecord>& job);
  // Fails `job` with `error` instead of starting it.
  void RejectJob(const std::shared_ptr<JobRecord>& job, const std::string& error);
  // Does nothing if the job has left the scheduler.
  void AbortJob(const JobId& id, pb::JobStatus::State state, const std::string& error);
  // Journals the cancellation first, or a restart would resume a job whose client saw it cancelled.
  // Throws if the journal write fails, and the job then continues.
  void CancelJob(const std::shared_ptr<JobRecord>& job);
  pb::JobStatus GetJobStatus(const JobRecord& job);
  pb::JobDetail GetJobDetail(const JobRecord& job);
  std::vector<pb::AttemptRecord> GetLiveLogs(const JobRecord& job, AttemptId after,
                                             size_t max_count);
  std::map<pb::AttemptStatus::Outcome, uint64_t> GetEndedAttemptCounts();

  // For workers. Once a session has ended, calls with its id throw kNotFound.
  std::shared_ptr<Sessions::Session> RegisterWorker(const pb::JoinRequest& request);
  void Disconnect(const Sessions::Session& session);
  void HandleHeartbeat(const pb::Heartbeat& heartbeat);
  // `probe_worker` probes a shuffle address, to determine which worker caused a failed fetch.
  void HandleReport(const pb::AttemptReport& report,
                    const std::function<bool(const std::string&)>& probe_worker);
  pb::WorkerList ListWorkers();
  // Assigns no new task to `worker`, and lets it exit once no job needs it. Throws if it is not
  // connected.
  void DrainWorker(const WorkerId& worker);

  // For attempts. Each throws kNotFound unless the attempt is live, and on the session's worker.
  pb::MapOutputLocations LocateMapOutputs(const pb::LocateRequest& request);
  std::shared_ptr<const JobRecord> GetAttemptJob(const std::string& session, AttemptId attempt);
  std::shared_ptr<const pb::Task> GetLargeTask(const std::string& session, AttemptId attempt);
  // Journals the upload, so that it is aborted if it is not published.
  pb::UploadReply BeginUpload(const pb::UploadRequest& request);

 private:
  // These methods require mutex_ to be held.
  void ApplyEvent(const Event& event, const pb::AttemptReport* report = nullptr);
  void AbortJobLocked(const JobId& id, pb::JobStatus::State state, const std::string& error);
  pb::JobStatus GetJobStatusLocked(const JobRecord& job) const;
  AttemptInfo GetLiveAttempt(const std::string& session, AttemptId attempt) const;

  const Options& options_;
  Sessions& sessions_;
  JournalWriter& journal_writer_;

  std::mutex mutex_;
  std::condition_variable shuffle_completed_;
  bool stopping_ = false;
  Scheduler scheduler_;
  Executor executor_;
};

}  // namespace faro::coordinator
