#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <thread>

#include "common/base/private_copy.h"
#include "common/ipc/job_process.h"
#include "common/rpc/attempt_client.h"
#include "worker/attempts/context.h"

namespace faro::worker {

// Runs one assignment on its own thread: gets the job's executable and any runs, runs the job's
// process, and reports the outcome. The destructor stops the attempt and waits for it.
class Attempt {
 public:
  Attempt(Context& context, pb::Assignment assignment);

  void GrantSlot();
  // Must be called after the context's session has ended. Returns the state to report in the next
  // session, or nullopt if the attempt cannot continue in it.
  std::optional<pb::RunningAttempt> EndSession();
  // Does not wait. A stopped attempt reports nothing.
  void Stop() { thread_.request_stop(); }

  const std::string& job() const { return assignment_.job(); }
  bool done() const { return done_; }
  pb::Progress progress() const;
  // Returns the tail of what the process has printed after the first `offset` bytes.
  pb::LogTail GetLogTail(uint64_t offset) const;

 private:
  void RunAndReport(const rpc::AttemptClient& coordinator);
  // If the coordinator rejects `report`, sends the error as a failure, so that the coordinator does
  // not wait for a timeout.
  void SendReport(const rpc::AttemptClient& coordinator, const pb::AttemptReport& report);
  pb::AttemptReport Execute(const rpc::AttemptClient& coordinator);
  // Runs the job's process under the worker's memory limit, and records its progress.
  JobOutcome RunProcess(const ProcessOptions& process, const pb::JobRequest& request,
                        const std::stop_token& stop);
  // Returns the local path of the upload `digest`, which is downloaded once per job.
  fs::path GetOrDownloadBlob(const rpc::AttemptClient& coordinator,
                             const std::string& digest) const;
  fs::path MakeWorkingDirectory(const rpc::AttemptClient& coordinator,
                                std::deque<PrivateCopy>& side_files) const;
  // Returns the number of bytes fetched from other workers.
  uint64_t FetchAndWaitForSlot(const rpc::AttemptClient& coordinator, pb::Task& task);

  Context& context_;
  const pb::Assignment assignment_;
  fs::path directory_;  // Empty until the directory has been created.
  // Only the coordinator that started the attempt can send the rest of a large task.
  std::atomic<bool> has_full_task_;
  std::atomic<bool> has_reported_ = false;
  std::atomic<bool> done_ = false;

  mutable std::mutex mutex_;
  std::condition_variable_any slot_or_session_changed_;
  bool has_slot_;
  pb::Progress progress_;
  pb::LogTail log_;

  std::jthread thread_;
};

}  // namespace faro::worker
