#include "common/ipc/job_process.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>

#include "common/base/bytes.h"
#include "common/base/error.h"
#include "common/base/machine.h"
#include "common/base/text.h"
#include "common/ipc/message_socket.h"

namespace faro {
namespace {

constexpr size_t kMaxLogBytes = 64 * kKiB;
constexpr std::chrono::milliseconds kTerminationTimeout{1000};

// Appends the available bytes of `pipe` to `log`. Returns false at EOF.
bool ReadLog(const File& pipe, const JobObserver& observer, std::string& log) {
  std::array<char, kMaxLogBytes> chunk;
  const size_t count = pipe.ReadSome(chunk);
  observer.on_print({chunk.data(), count});
  log.append(chunk.data(), count);
  if (log.size() > kMaxLogBytes) log.erase(0, log.size() - kMaxLogBytes);
  return count > 0;
}

}  // namespace

JobOutcome RunJobProcess(ProcessOptions options, const pb::JobRequest& request,
                         const JobObserver& observer, const std::stop_token& stop) {
  if (const size_t size = request.ByteSizeLong(); size > kMaxMessageSize) {
    throw Error(ErrorKind::kBadInput,
                "the task's list of runs takes {}, above the limit of {}; raise --split-size",
                FormatSize(size), FormatSize(kMaxMessageSize));
  }
  auto [socket, child_socket] = File::CreateSocketPair();
  auto [log, child_log] = File::CreatePipe();
  auto [stop_event, stop_trigger] = File::CreatePipe();
  options.environment[kJobSocketVariable] = std::to_string(kJobSocket);
  if (request.has_task()) options.environment[kTaskVariable] = request.task().job();
  // An installation bundles libraries that jobs link and hosts may lack, such as libstdc++.
  if (const fs::path libraries = GetInstallPrefix() / "lib/faro/bundled"; fs::exists(libraries)) {
    const std::string inherited = GetEnvironmentVariable("LD_LIBRARY_PATH");
    options.environment[kLibraryPathVariable] = inherited;
    options.environment["LD_LIBRARY_PATH"] =
        libraries.native() + (inherited.empty() ? "" : ":") + inherited;
  }
  options.descriptors[STDOUT_FILENO] = options.descriptors[STDERR_FILENO] = child_log.descriptor();
  options.descriptors[kJobSocket] = child_socket.descriptor();
  Process process(options);
  observer.on_start(process.id());
  child_socket.Close();
  child_log.Close();
  const std::stop_callback on_stop(stop, [&trigger = stop_trigger] { trigger = File(); });

  // The job may fill its log pipe before it reads a long request, so a separate thread sends the
  // request.
  const std::jthread sender([&to = socket, &request](const std::stop_token& done) {
    const std::stop_callback abort_send(done, [&] { shutdown(to.descriptor(), SHUT_RDWR); });
    SendMessage(to, request);
  });

  JobOutcome outcome;
  std::array<pollfd, 4> poll_entries = {{{socket.descriptor(), POLLIN},
                                         {log.descriptor(), POLLIN},
                                         {process.exit_event().descriptor(), POLLIN},
                                         {stop_event.descriptor(), POLLIN}}};
  auto& [reply_entry, log_entry, exit_entry, stop_entry] = poll_entries;
  // After the process exits, only buffered data is read, since a descendant may keep the pipe open.
  for (int remaining_reads = 4; remaining_reads > 0;) {
    const bool running = exit_entry.fd >= 0;
    if (TEMP_FAILURE_RETRY(poll(poll_entries.data(), poll_entries.size(), running ? -1 : 0)) <= 0)
      break;
    if (stop_entry.revents != 0) {
      process.SendSignalToGroup(SIGTERM);
      process.WaitForExit(kTerminationTimeout);
      throw Error(ErrorKind::kCancelled, "the job's process was stopped");
    }
    if (log_entry.revents != 0 && !ReadLog(log, observer, outcome.log)) log_entry.fd = -1;
    if (reply_entry.revents != 0) {
      pb::JobReply reply;
      if (!ReceiveMessage(socket, reply)) {
        reply_entry.fd = -1;
      } else if (reply.has_progress()) {
        observer.on_progress(reply.progress());
      } else {
        outcome.reply = std::move(reply);
      }
    } else if (!running) {
      --remaining_reads;
    }
    if (exit_entry.revents != 0) exit_entry.fd = -1;
  }

  const ExitStatus status = process.Reap();
  const bool has_reply = outcome.reply.reply_case() != pb::JobReply::REPLY_NOT_SET;
  if (!outcome.reply.has_failure() && !(has_reply && status.ok())) {
    outcome.reply.mutable_failure()->set_message(fmt::format(
        "the job's process {}{}", status.Describe(), status.ok() ? " before it was done" : ""));
  }
  return outcome;
}

}  // namespace faro
