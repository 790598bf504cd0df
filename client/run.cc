#include "client/run.h"

#include <absl/cleanup/cleanup.h>
#include <unistd.h>

#include <atomic>
#include <mutex>
#include <thread>

#include "client/console.h"
#include "client/report.h"
#include "common/base/error.h"
#include "common/base/signals.h"
#include "common/output/staged_result.h"
#include "shim/hadoop_fs/registry.h"

namespace faro::client {
namespace {

// During this object's lifetime, a stop signal calls `clean_up` on another thread, even if the main
// thread is blocked, and then terminates the process. A second signal terminates it immediately. If
// the cleanup has started, the destructor blocks until the process terminates.
class InterruptGuard {
 public:
  InterruptGuard(const StopSignals& signals, bool monitor_stdout,
                 std::function<void(int signal)> clean_up) {
    File shutdown_event;
    std::tie(shutdown_event, shutdown_trigger_) = File::CreatePipe();
    thread_ = std::jthread([&signals, monitor_stdout, clean_up = std::move(clean_up),
                            shutdown_event = std::move(shutdown_event)] {
      const int signal =
          signals.Wait(StopSignals::kNoTimeout,
                       {shutdown_event.descriptor(), monitor_stdout ? STDOUT_FILENO : -1});
      if (signal == SIGPIPE && WaitUntilReadable(shutdown_event, {})) return;
      if (signal != SIGPIPE) PrintNote("faro: interrupted");
      std::thread([&signals] {
        StopSignals::ExitWithSignal(signals.Wait(StopSignals::kNoTimeout));
      }).detach();
      try {
        clean_up(signal);
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::kNotFound) {
          PrintNote(fmt::format("faro: {}; the job may still be running, so see `faro jobs`",
                                error.what()));
        }
      }
      StopSignals::ExitWithSignal(signal);
    });
  }

 private:
  std::jthread thread_;
  File shutdown_trigger_;  // Closed before `thread_` is joined.
};

// Publishing cannot be stopped once it has begun, so the job may succeed despite the cancellation.
void CancelAndPrintOutcome(const rpc::CoordinatorClient& coordinator, const std::string& id,
                           bool silently) {
  const pb::JobStatus status = coordinator.Cancel(id);
  if (status.output() == "-") {
    coordinator.ReleaseOutput(id);
  } else if (status.state() == pb::JobStatus::SUCCEEDED) {
    return PrintNote(fmt::format(
        "faro: too late to stop the job: it has succeeded, and published {}", status.output()));
  }
  if (!silently && status.state() == pb::JobStatus::CANCELLED)
    PrintNote("faro: the job is cancelled");
}

// Makes the coordinator stop listing the job's input, after which the job is unknown to it.
void StopPlanning(const rpc::CoordinatorClient& coordinator, const std::string& id) {
  try {
    coordinator.Cancel(id);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kNotFound) throw;
  }
}

// A private coordinator removes its staging directory, unless it was killed or could not roll back
// a publication. Once publishing has begun, `staging` may contain the only copy of an earlier
// output.
void RemoveLeftoverStaging(const fs::path& staging) {
  try {
    if (!StagedResult(staging, {}).IsSealed()) return RemoveTree(staging);
  } catch (const std::exception&) {
    return;
  }
  PrintNote(
      fmt::format("faro: publishing was interrupted, so check the outputs. Whatever they replaced "
                  "is kept in {}, or "
                  "for a second output in {}-side beside it",
                  staging.native(), staging.filename().native()));
}

void CheckReportDiffersFromOutputs(const fs::path& report, const Submission& submission) {
  for (const std::string& output : {submission.output(), submission.side_output()}) {
    if (!output.empty() &&
        fs::weakly_canonical(fs::absolute(report)) == fs::weakly_canonical(fs::absolute(output))) {
      throw Error(ErrorKind::kUsage, "--report must differ from the output {}", output);
    }
  }
}

void WarnAboutUnusedOptions(const LocalOptions& local, const std::string& coordinator) {
  if (local.workers != 0 || local.slots != 0) {
    PrintNote(fmt::format(
        "note: the job runs on the cluster at {}, so --workers and --slots do not apply",
        coordinator));
  }
  if (local.task_memory_limit != 0) {
    PrintNote(fmt::format(
        "note: the job runs on the cluster at {}, so --task-memory-limit does not apply; give it "
        "to each `faro worker`",
        coordinator));
  }
}

// Lets the shim's `hadoop fs -rm` remove the output of a streaming job.
void RegisterStreamingOutput(const fs::path& output) {
  try {
    hadoop_fs::UnregisterDirectory(output);
    hadoop_fs::RegisterFiles(output);
  } catch (const std::exception&) {
    // The job has succeeded regardless: the output is on another host, or $HOME is read-only.
    return;
  }
}

// Returns nullopt on success. If a local run failed because the disk with its coordinator's state
// failed, and it can be retried on the other disks, returns that disk's --scratch directory.
std::optional<fs::path> RunJob(const ConnectionOptions& connection, const LocalOptions& local,
                               const JobOptions& job, WaitOptions wait_options) {
  const auto prepare_report_file = [&] {
    if (wait_options.report.empty()) return;
    std::vector<std::string> arguments = job.arguments;
    arguments.append_range(job.named_inputs);
    PrepareReportFile(wait_options.report, arguments);
  };
  // Only a usage error leaves an earlier report intact.
  Submission submission = [&] {
    try {
      return Submission(job);
    } catch (const std::exception& error) {
      if (GetErrorKind(error) != ErrorKind::kUsage) prepare_report_file();
      throw;
    }
  }();
  if (!wait_options.report.empty()) CheckReportDiffersFromOutputs(wait_options.report, submission);
  prepare_report_file();
  // Like other Unix filters, a filter job prints no status if it finishes within a second.
  if (submission.is_filter())
    wait_options.silent_until = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  const StopSignals signals;
  fs::path staging;
  const absl::Cleanup clear_staging = [&] { RemoveLeftoverStaging(staging); };
  std::optional<LocalCluster> cluster;
  if (connection.coordinator.empty()) {
    cluster.emplace(local, signals);
    wait_options.check = [&] { cluster->CheckAlive(); };
  } else {
    WarnAboutUnusedOptions(local, connection.coordinator);
  }
  const rpc::CoordinatorClient coordinator =
      cluster ? cluster->coordinator() : ConnectToCoordinator(connection);

  // Prevents a submission from arriving after its own cancellation.
  std::timed_mutex submit_mutex;
  std::atomic<bool> was_submitted = false;
  const InterruptGuard guard(signals, job.output == "-", [&](int signal) {
    const absl::Cleanup stop_cluster = [&] {
      if (cluster) cluster->Stop();
    };
    // A private cluster accepts no job once it is stopped.
    if (cluster && !was_submitted) return;
    while (!submit_mutex.try_lock_for(std::chrono::milliseconds(100)))
      StopPlanning(coordinator, submission.id());
    CancelAndPrintOutcome(coordinator, submission.id(), signal == SIGPIPE);
  });
  // A local path that exists already may be unrelated to a remote coordinator's output.
  std::error_code stat_error;
  const bool is_new_output =
      submission.output() != "-" && !fs::exists(submission.output(), stat_error);
  submission.Upload(coordinator, wait_options.check);
  std::unique_lock lock(submit_mutex);
  const pb::JobStatus status = submission.Submit(coordinator, wait_options.quiet);
  was_submitted = true;
  lock.unlock();
  if (cluster) staging = status.staging();
  wait_options.printed_notes = {status.notes().begin(), status.notes().end()};
  wait_options.shows_logs = cluster.has_value();
  try {
    WaitForJob(coordinator, submission.id(), wait_options);
  } catch (const JobFailure&) {
    if (!cluster || submission.has_consumed_input()) throw;
    std::optional<fs::path> failed_disk = cluster->FindFailedStateDisk();
    const auto is_failed = [&](const fs::path& directory) { return directory == failed_disk; };
    if (!failed_disk || std::ranges::all_of(local.scratch, is_failed)) throw;
    return failed_disk;
  } catch (const Error& error) {
    // Writing to stdout failed, so the rest of the output will never be read.
    if (!cluster && error.kind() == ErrorKind::kHost) coordinator.ReleaseOutput(submission.id());
    throw;
  }
  if (status.is_streaming() && is_new_output)
    RegisterStreamingOutput(fs::absolute(submission.output()));
  return std::nullopt;
}

}  // namespace

void SubmitAndWait(const ConnectionOptions& connection, LocalOptions local, const JobOptions& job,
                   const WaitOptions& wait_options) {
  while (const std::optional<fs::path> failed_disk = RunJob(connection, local, job, wait_options)) {
    PrintNote(fmt::format("warning: --scratch {} has failed, so the job starts again without it",
                          failed_disk->native()));
    std::erase(local.scratch, *failed_disk);
  }
}

}  // namespace faro::client
