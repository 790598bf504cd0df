// The job process's end of the socket to its parent process.

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "common/base/error.h"
#include "common/base/progress.h"
#include "common/base/text.h"
#include "common/ipc/job_process.h"
#include "common/ipc/message_socket.h"
#include "common/ipc/proto_conversions.h"
#include "engine/run_format.h"
#include "sdk/runtime/crash.h"
#include "sdk/runtime/task_context.h"
#include "sdk/runtime/task_file_system.h"

namespace faro {
namespace {

using internal::JobDefinition;

// Keeps the marker in every job's executable.
[[gnu::used, gnu::retain]] const char* const marker = kJobMarker.data();

pb::Failure ConvertToFailure(const std::exception& error) {
  if (internal::IsBadInput(error)) return MakeFailure(ErrorKind::kBadInput, error.what());
  const auto* const corruption = dynamic_cast<const CorruptRun*>(&error);
  if (corruption == nullptr) return MakeFailure(GetErrorKind(error), error.what());
  // Corruption in a run that this task wrote itself is a host failure.
  pb::Failure failure = MakeFailure(ErrorKind::kHost, error.what());
  if (corruption->map_attempt != 0) failure.set_kind(pb::Failure::MAP_OUTPUT);
  failure.set_map_attempt(corruption->map_attempt);
  return failure;
}

void CheckReplySize(const pb::JobReply& reply) {
  // Leaves 1 MiB for the fields that the worker adds before forwarding to the coordinator.
  if (const size_t size = reply.ByteSizeLong(); size > kMaxMessageSize - kMiB) {
    throw Error(ErrorKind::kBadInput,
                "the task's result (input metadata, counters, notes and output files) is {}, which "
                "exceeds the limit of {}; make tasks smaller with --split-size or --reducers",
                FormatSize(size), FormatSize(kMaxMessageSize - kMiB));
  }
}

// Restores the worker's environment variables, for the job's child processes to inherit.
void RestoreEnvironment() {
  if (const char* const path = std::getenv(kLibraryPathVariable)) {
    unsetenv("LD_LIBRARY_PATH");
    if (*path != 0) setenv("LD_LIBRARY_PATH", path, 1);
  }
  for (const char* name : {kJobSocketVariable, kTaskVariable, kLibraryPathVariable}) unsetenv(name);
}

// Sends progress every 100 ms until `stop` is requested. If the worker closes `socket`, kills this
// process group.
void ReportProgressUntilStopped(const std::stop_token& stop, const File& socket, JobDefinition& job,
                                uint64_t input_bytes) {
  const std::stop_callback wake(stop, [&] { shutdown(socket.descriptor(), SHUT_RD); });
  pb::JobReply reply;
  pb::Progress& progress = *reply.mutable_progress();
  for (bool is_running = true; is_running;) {
    // One more report follows the stop request, to record the progress of a failed task.
    is_running = !WaitUntilReadable(socket, std::chrono::milliseconds(100));
    progress.set_steps(progress_steps);
    progress.set_bytes(std::min(progress_bytes.load(), input_bytes));
    progress.set_total_bytes(input_bytes);
    job.group_monitor.FillProgress(progress);
    std::unique_lock lock(job.status_mutex);
    progress.set_status(job.status);
    lock.unlock();
    SendMessage(socket, reply);
  }
  if (!stop.stop_requested()) kill(0, SIGKILL);
}

}  // namespace

int JobBase::Run() {
  JobDefinition& job = *definition_;
  ReadCommonParams();
  internal::InstallCrashHandler();

  if (std::getenv(kJobSocketVariable) == nullptr) return RunStandalone();
  RestoreEnvironment();
  for (const int descriptor : {kJobSocket, kStorageSocket}) fcntl(descriptor, F_SETFD, FD_CLOEXEC);
  const File socket(kJobSocket, "the job's socket");
  pb::JobRequest request;
  if (!ReceiveMessage(socket, request)) return 1;

  pb::JobReply reply;
  try {
    const std::jthread reporter(ReportProgressUntilStopped, std::cref(socket), std::ref(job),
                                internal::ComputeInputBytes(request.task()));
    if (request.has_task()) {
      internal::TaskFileSystem files(request.task());
      *reply.mutable_result() = internal::TaskContext(job, request.task(), files).Run();
    } else {
      *reply.mutable_description() = BuildJobDescription(job, request.describe());
    }
    CheckReplySize(reply);
  } catch (const std::exception& error) {
    *reply.mutable_failure() = ConvertToFailure(error);
  }
  return SendMessage(socket, reply) && !reply.has_failure() ? 0 : 1;
}

}  // namespace faro
