#include "worker/attempts/attempt.h"

#include <absl/strings/ascii.h>
#include <spdlog/spdlog.h>

#include "common/base/hook.h"
#include "common/base/ids.h"
#include "common/base/text.h"
#include "common/base/wait.h"
#include "common/ipc/job_process.h"
#include "common/ipc/message_socket.h"
#include "common/ipc/proto_conversions.h"
#include "common/rpc/log_tail.h"
#include "worker/attempts/noexec.h"
#include "worker/attempts/storage_server.h"
#include "worker/shuffle/fetcher.h"

namespace faro::worker {
namespace {

// Runs a test hook with a name such as "map-start" or "reduce-done".
void RunTaskHook(const pb::Task& task, std::string_view phase) {
  const std::string detail =
      task.kind() == pb::Stage::STEPS
          ? fmt::format("step {} round {} task {}", task.step(), task.round(), task.index())
          : std::to_string(task.index());
  RunTestHook(fmt::format("{}-{}", absl::AsciiStrToLower(pb::Stage::Kind_Name(task.kind())), phase),
              detail);
}

std::string FormatLogPrefix(const pb::Assignment& assignment) {
  return fmt::format("job={} task={}.{} attempt={}", assignment.job(), assignment.task().stage(),
                     assignment.task().index(), assignment.attempt());
}

// Replaces an oversized `report` with a failure, and truncates a long failure message, so that the
// coordinator can accept it.
void LimitReportSize(pb::AttemptReport& report) {
  constexpr size_t kMaxFailureMessageSize = 16 * kKiB;
  if (const size_t size = report.ByteSizeLong(); size > kMaxMessageSize - kKiB) {
    *report.mutable_failure() = MakeFailure(
        ErrorKind::kBadInput, fmt::format("a task's result of {} exceeds the message size limit; "
                                          "make tasks smaller with --split-size or --reducers",
                                          FormatSize(size)));
  }
  if (report.has_failure()) {
    report.mutable_failure()->set_message(
        TruncateText(report.failure().message(), kMaxFailureMessageSize));
  }
}

}  // namespace

Attempt::Attempt(Context& context, pb::Assignment assignment)
    : context_(context),
      assignment_(std::move(assignment)),
      has_full_task_(!assignment_.task_is_large()),
      has_slot_(!assignment_.fetches()),
      thread_([this](const std::stop_token& stop) {
        RunAndReport(rpc::AttemptClient(context_.coordinator, context_.session,
                                        assignment_.attempt(), stop));
        RemoveTree(directory_);
        done_ = true;
      }) {}

void Attempt::GrantSlot() {
  const std::lock_guard lock(mutex_);
  has_slot_ = true;
  slot_or_session_changed_.notify_all();
}

std::optional<pb::RunningAttempt> Attempt::EndSession() {
  const std::lock_guard lock(mutex_);
  slot_or_session_changed_.notify_all();
  if (has_reported_ || !has_full_task_ || thread_.get_stop_token().stop_requested())
    return std::nullopt;
  pb::RunningAttempt running_attempt;
  running_attempt.set_attempt(assignment_.attempt());
  running_attempt.set_job(job());
  running_attempt.set_has_slot(has_slot_);
  return running_attempt;
}

pb::LogTail Attempt::GetLogTail(uint64_t offset) const {
  const std::lock_guard lock(mutex_);
  const std::string& text = log_.text();
  const size_t size = std::min<uint64_t>(log_.printed_bytes() - offset, text.size());
  pb::LogTail tail;
  tail.set_text(text.substr(text.size() - size));
  tail.set_printed_bytes(log_.printed_bytes());
  return tail;
}

pb::Progress Attempt::progress() const {
  const std::lock_guard lock(mutex_);
  return progress_;
}

void Attempt::RunAndReport(const rpc::AttemptClient& coordinator) {
  spdlog::debug("{} starts", FormatLogPrefix(assignment_));
  pb::AttemptReport report;
  try {
    report = Execute(coordinator);
  } catch (const std::exception& error) {
    const bool is_permanent = GetErrorKind(error) == ErrorKind::kBadInput;
    *report.mutable_failure() =
        MakeFailure(is_permanent ? ErrorKind::kBadInput : ErrorKind::kHost, FormatError(error));
  }
  if (report.has_failure()) *report.mutable_progress() = progress();
  LimitReportSize(report);
  if (report.has_failure()) {
    // The failed attempt's files could fill the disk for the next attempt.
    RemoveTree(directory_);
    if (const std::string& staged = assignment_.task().output_directory();
        CanAccessOutputDirectory(staged))
      RemoveTree(staged);
  }
  try {
    ThrowIfStopped(coordinator.stop());
    if (report.failure().kind() == pb::Failure::HOST)
      context_.workspace.RecordDiskError(report.failure().message());
    spdlog::log(report.has_failure() ? spdlog::level::warn : spdlog::level::debug, "{} {}",
                FormatLogPrefix(assignment_),
                report.has_failure() ? "failed: " + EscapeToSingleLine(report.failure().message())
                                     : "is done");
    RunTaskHook(assignment_.task(), "done");
    SendReport(coordinator, report);
  } catch (const Error& error) {
    spdlog::debug("{} did not send its report: {}", FormatLogPrefix(assignment_), error.what());
  }
}

void Attempt::SendReport(const rpc::AttemptClient& coordinator, const pb::AttemptReport& report) {
  coordinator.RunInOneSession([&](const rpc::AttemptClient& client) {
    try {
      client.Report(report);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kNotFound || error.kind() == ErrorKind::kCancelled) throw;
      pb::AttemptReport error_report;
      *error_report.mutable_failure() = MakeFailure(
          ErrorKind::kInternal,
          fmt::format("the coordinator rejected the attempt's report: {}", error.what()));
      client.Report(std::move(error_report));
    }
    has_reported_ = true;
    // This attempt may already have been listed for the next session, which would wait for its
    // report.
    client.CheckSession();
  });
}

pb::AttemptReport Attempt::Execute(const rpc::AttemptClient& coordinator) {
  directory_ = context_.workspace.MakeAttemptDirectory(job(), assignment_.attempt());
  const fs::path program =
      FindRunnableProgram(GetOrDownloadBlob(coordinator, assignment_.executable()));
  std::deque<PrivateCopy> side_files;
  ProcessOptions process{.arguments = {program},
                         .working_directory = MakeWorkingDirectory(coordinator, side_files)};
  const ScopedPath temp_directory(Workspace::MakeTempDirectory(directory_));
  process.environment["TMPDIR"] = temp_directory.path();
  process.arguments.insert(process.arguments.end(), assignment_.arguments().begin(),
                           assignment_.arguments().end());

  pb::JobRequest request;
  pb::Task& task = *request.mutable_task() = assignment_.task();
  if (assignment_.task_is_large()) task = coordinator.ReadTask();
  has_full_task_ = true;
  task.set_scratch_directory(directory_);
  task.set_map_output_file(directory_ / "output");
  const uint64_t fetched_bytes = assignment_.fetches() ? FetchAndWaitForSlot(coordinator, task) : 0;

  RunTaskHook(task, "start");
  StorageServer storage(coordinator, task, process);
  JobOutcome outcome = RunProcess(process, request, coordinator.stop());

  pb::AttemptReport report;
  report.set_log(std::move(outcome.log));
  report.set_printed_bytes(GetLogTail(0).printed_bytes());
  if (!outcome.reply.has_result()) {
    *report.mutable_failure() = outcome.reply.failure();
    return report;
  }
  *report.mutable_result() = std::move(*outcome.reply.mutable_result());
  storage.Finish(*report.mutable_result());
  if (assignment_.fetches()) {
    pb::Counter& counter = *report.mutable_result()->add_counters();
    counter.set_name("shuffle_fetched_bytes");
    counter.set_value(static_cast<int64_t>(fetched_bytes));
  }
  if (assignment_.keeps_runs())
    context_.shuffle.store.Add(job(), assignment_.attempt(), task.map_output_file());
  return report;
}

JobOutcome Attempt::RunProcess(const ProcessOptions& process, const pb::JobRequest& request,
                               const std::stop_token& stop) {
  const auto on_progress = [this, steps_before = progress().steps()](const pb::Progress& progress) {
    const std::lock_guard lock(mutex_);
    progress_ = progress;
    progress_.set_steps(steps_before + progress.steps());
  };
  const auto on_print = [this](std::string_view text) {
    const std::lock_guard lock(mutex_);
    rpc::AppendToLog(text, log_.printed_bytes() + text.size(), log_);
  };
  std::shared_ptr<const MemoryLimit::Monitor> memory;
  const auto on_start = [&](pid_t id) { memory = context_.memory_limit.Add(id); };
  JobOutcome outcome = RunJobProcess(process, request, {on_start, on_progress, on_print}, stop);

  if (const std::optional<std::string> limit_error = memory->limit_error()) {
    // This overrides the job's reply, since a result may lack the work of a killed process.
    *outcome.reply.mutable_failure() =
        MakeFailure(ErrorKind::kInternal,
                    fmt::format("{}. Raise the limit, or use less; the job's --memory is {}",
                                *limit_error, FormatSize(request.task().memory())));
  } else {
    AppendNoexecHint(process.working_directory, outcome);
  }
  return outcome;
}

fs::path Attempt::GetOrDownloadBlob(const rpc::AttemptClient& coordinator,
                                    const std::string& digest) const {
  // Concurrent attempts may each download the blob; the file is never visible in a partial state.
  const rpc::BlobStore store(directory_.parent_path(), false);
  if (!fs::exists(store.GetBlobPath(digest))) coordinator.Download(digest, store);
  return store.GetBlobPath(digest);
}

fs::path Attempt::MakeWorkingDirectory(const rpc::AttemptClient& coordinator,
                                       std::deque<PrivateCopy>& side_files) const {
  fs::path work = directory_ / "work";
  MakeDirectory(work);
  for (const pb::SideFile& file : assignment_.side_files()) {
    fs::path path = work;
    for (const fs::path& name : fs::path(file.name())) {
      MakeDirectory(path);
      path /= ValidateFileName(name);
    }
    if (file.digest().empty()) {
      MakeDirectory(path);
    } else {
      const fs::path blob = GetOrDownloadBlob(coordinator, file.digest());
      side_files.emplace_back(blob.native() + ".copies", path, [&] { fs::copy_file(blob, path); });
    }
  }
  return work;
}

uint64_t Attempt::FetchAndWaitForSlot(const rpc::AttemptClient& coordinator, pb::Task& task) {
  Fetcher fetcher(context_.shuffle, assignment_, directory_, [this] {
    const std::lock_guard lock(mutex_);
    progress_.set_steps(progress_.steps() + 1);
  });
  coordinator.RunInOneSession([&](const rpc::AttemptClient& client) {
    std::unique_lock lock(mutex_);
    if (has_slot_) return;  // The slot was granted just as the previous session ended.
    lock.unlock();
    fetcher.FetchAll(client, task);
    pb::AttemptReport report;
    report.mutable_fetched();
    client.Report(std::move(report));

    lock.lock();
    slot_or_session_changed_.wait(lock, client.stop(), [&] {
      if (!has_slot_) client.CheckSession();
      return has_slot_;
    });
  });
  ThrowIfStopped(coordinator.stop());
  return fetcher.fetched_bytes();
}

}  // namespace faro::worker
