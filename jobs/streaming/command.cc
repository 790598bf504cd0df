#include "jobs/streaming/command.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>

#include "common/base/bytes.h"
#include "common/base/error.h"
#include "common/base/progress.h"
#include "common/base/text.h"
#include "jobs/streaming/likely_cause.h"

namespace faro::streaming {
namespace {

using namespace std::chrono_literals;

// Hadoop does not detect up to about this many bytes of unread input, because they fit in its
// buffers.
constexpr uint64_t kMaxUnreadBytes = 256 * kKiB;
constexpr size_t kMaxStderrLineSize = 64 * kKiB;
constexpr size_t kMaxCounters = 1000;
constexpr std::chrono::milliseconds kMaxDescendantWait = 30s;

}  // namespace

Command::Command(Settings& settings, const TaskEnvironment& task_environment, const Step& step,
                 RecordHandler on_record)
    : settings_(settings),
      step_(step),
      on_record_(std::move(on_record)),
      report_prefix_(
          settings.arguments.properties.GetString("stream.stderr.reporter.prefix", "reporter:")),
      stdout_(max_record_, [this](std::string_view line) { OnStdoutLine(line); }),
      stderr_(kMaxStderrLineSize, [this](std::string_view line) { OnStderrLine(line); }) {
  File in;
  std::tie(in, stdin_) = File::CreatePipe();
  fcntl(stdin_.descriptor(), F_SETPIPE_SZ, kPipeSize);
  fcntl(stdin_.descriptor(), F_SETFL, O_NONBLOCK);
  const File out = stdout_.Open();
  const File err = stderr_.Open();
  ProcessOptions options = task_environment.BuildProcessOptions(step);
  options.descriptors = {{STDIN_FILENO, in.descriptor()},
                         {STDOUT_FILENO, out.descriptor()},
                         {STDERR_FILENO, err.descriptor()}};
  process_.emplace(options);
}

void Command::Finish() {
  FlushInput();
  // A second read end of the pipe is used to count the bytes that are still unread when the command
  // exits.
  const File pipe = stdin_.descriptor() < 0
                        ? File()
                        : File(open(fmt::format("/proc/self/fd/{}", stdin_.descriptor()).c_str(),
                                    O_RDONLY | O_NONBLOCK | O_CLOEXEC),
                               "a pipe");
  stdin_ = File();
  // A descendant may continue to read and write after the command's exit.
  while (!exited_ || (!failed_ && stdout_.descriptor() >= 0)) PollPipes({});
  if (int pipe_bytes = 0; ioctl(pipe.descriptor(), FIONREAD, &pipe_bytes) == 0)
    unread_bytes_ += pipe_bytes;

  const ExitStatus status = process_->Reap();
  for (int reads = 0; reads < 4 && stderr_.descriptor() >= 0; ++reads) PollPipes({}, false);
  stderr_.Close();
  std::fflush(stdout);
  if (failed_) {
    const std::string cause = DiagnoseCommandFailure(step_);
    ThrowCommandError(status.Describe() + (cause.empty() ? "" : "; " + cause));
  }
  if (unread_bytes_ > kMaxUnreadBytes && !step_.may_stop_early) {
    ThrowCommandError(fmt::format(
        "{} with over {} of its input unread (broken pipe){}", status.Describe(),
        FormatSize(kMaxUnreadBytes),
        step_.role == "mapper" ? "; -D stream.minRecWrittenToEnableSkip_=0 allows that" : ""));
  }
}

bool Command::FlushInput() {
  std::string_view remaining = input_buffer_.bytes();
  while (!remaining.empty() && stdin_.descriptor() >= 0)
    remaining.remove_prefix(PollPipes(remaining));
  unread_bytes_ += remaining.size();
  input_buffer_.Clear();
  return unread_bytes_ <= kMaxUnreadBytes;
}

size_t Command::PollPipes(std::string_view input, bool blocking) {
  const bool awaits_descendant = blocking && exited_;
  int timeout_ms = blocking ? -1 : 0;
  if (awaits_descendant) {
    // Expires before the task timeout, whose message would not name the cause.
    const auto max_wait = std::min(
        kMaxDescendantWait, std::chrono::milliseconds(settings_.job.options().task_timeout_ms / 2));
    if (descendant_wait_ >= max_wait) {
      ThrowCommandError(
          fmt::format("has exited, but a process that it started still holds its stdin or stdout "
                      "after {} ms, so its output may be incomplete; `wait` for that process, or "
                      "redirect it with </dev/null >/dev/null",
                      max_wait.count()));
    }
    timeout_ms = static_cast<int>(
        std::chrono::ceil<std::chrono::milliseconds>(max_wait - descendant_wait_).count());
  }
  std::array<pollfd, 4> poll_entries = {
      {{input.empty() ? -1 : stdin_.descriptor(), POLLOUT},
       {stdout_.descriptor(), POLLIN},
       {stderr_.descriptor(), POLLIN},
       {exited_ ? -1 : process_->exit_event().descriptor(), POLLIN}}};
  const auto start = std::chrono::steady_clock::now();
  if (TEMP_FAILURE_RETRY(poll(poll_entries.data(), poll_entries.size(), timeout_ms)) < 0)
    throw MakeSystemError("wait for", step_.text);
  if (awaits_descendant) descendant_wait_ += std::chrono::steady_clock::now() - start;
  const auto [in, out, err, exit] = poll_entries;
  const ssize_t written = in.revents != 0 ? write(in.fd, input.data(), input.size()) : 0;
  if (written < 0 && errno != EAGAIN) CloseInput();
  if (written > 0) RecordProgress();
  if (out.revents != 0) stdout_.Read();
  if (err.revents != 0) {
    stderr_.Read();
    std::fflush(stdout);
  }
  if (exit.revents != 0) OnExit();
  return std::max<ssize_t>(written, 0);
}

void Command::CloseInput() {
  if (int pipe_bytes = 0; ioctl(stdin_.descriptor(), FIONREAD, &pipe_bytes) == 0)
    unread_bytes_ += pipe_bytes;
  stdin_ = File();
}

void Command::OnExit() {
  siginfo_t info{};
  if (waitid(P_PID, process_->id(), &info, WEXITED | WNOWAIT) != 0)
    throw MakeSystemError("wait for", step_.text);
  exited_ = true;
  failed_ = settings_.nonzero_exit_fails && (info.si_code != CLD_EXITED || info.si_status != 0);
  if (failed_) CloseInput();
  // A descendant may be polling for the command's process id to disappear. But Reap would kill the
  // descendants of a command that leads a process group, as timeout(1) does.
  if (getpgid(process_->id()) != process_->id()) process_->Reap();
}

void Command::OnStdoutLine(std::string_view line) {
  if (line.size() > max_record_) [[unlikely]] {
    throw BadInput(fmt::format("the {} {} printed a line longer than {}; raise --max-record: {}",
                               step_.role, QuoteText(step_.text), FormatSize(max_record_),
                               QuoteText(line)));
  }
  if (on_record_) on_record_(protocol_.ParseLine(line));
}

void Command::OnStderrLine(std::string_view line) {
  if (line.starts_with(report_prefix_)) {
    const std::string_view report = line.substr(report_prefix_.size());
    if (!on_record_) return;
    if (report.starts_with("status:"))
      return settings_.job.task().SetStatus(TrimWhitespace(report.substr(7)));
    if (report.starts_with("counter:") && AddToCounter(TrimWhitespace(report.substr(8)))) return;
    settings_.job.task().AddNote(
        fmt::format("warning: the {} printed {} lines that are neither counter:GROUP,NAME,AMOUNT "
                    "nor status:TEXT; they are in its log",
                    step_.role, report_prefix_));
  }
  // This process's own output is the attempt's log.
  std::fwrite(line.data(), 1, line.size(), stdout);
  std::fputc('\n', stdout);
}

bool Command::AddToCounter(std::string_view text) {
  const size_t comma = text.rfind(',');
  if (std::ranges::count(text, ',') != 2 ||
      text.find_first_of(" \t\"", comma) != std::string_view::npos)
    return false;
  const auto amount = TryParse<int64_t>(text.substr(comma + 1));
  if (!amount) return false;
  const std::string_view name = text.substr(0, std::min<size_t>(comma, 256));
  auto counter = counters_.find(name);
  if (counter == counters_.end()) {
    if (counters_.size() == kMaxCounters) {
      throw BadInput(fmt::format("the {} {} has more than {} counters", step_.role,
                                 QuoteText(step_.text), kMaxCounters));
    }
    counter = counters_.emplace(name, settings_.job.Counter(name)).first;
  }
  counter->second.Add(get<0>(*amount));
  return true;
}

void Command::ThrowCommandError(std::string_view cause) const {
  throw Error(ErrorKind::kInternal, "the {} `{}` {}", step_.role, step_.text, cause);
}

}  // namespace faro::streaming
