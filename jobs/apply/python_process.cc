#include "jobs/apply/python_process.h"

#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <map>

#include "common/base/bytes.h"
#include "common/base/directory.h"
#include "common/base/error.h"
#include "common/base/progress.h"
#include "common/base/text.h"
#include "jobs/apply/pickle_writer.h"
#include "jobs/apply/working_directory.h"

namespace faro::apply {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kLongestTick{1000};
constexpr milliseconds kTimeToExit{10'000};
// The working directory leaves the path, or a user's signal.py would be taken for Python's own.
constexpr const char* kStartRunner =
    "import sys; sys.path[:] = [sys.argv[1], *filter(None, sys.path)]; "
    "from faro_runner.main import main; main()";
constexpr int kNoSuchProgram = 127;  // As the shell says it.

File MemoryFile(const char* name) {
  File file(memfd_create(name, MFD_CLOEXEC), name);
  if (file.descriptor() < 0) throw MakeSystemError("make", name);
  return file;
}

// Returns the directory that holds the package.
fs::path WriteRunner(const fs::path& scratch) {
  const std::map<std::string_view, std::string_view> modules = {
#include "faro_runner.inc"
  };
  fs::path directory = scratch / "python";
  MakeDirectories(directory / "faro_runner");
  for (const auto& [name, source] : modules) {
    File::OpenToWrite(directory / "faro_runner" / name, 0).Write(source);
  }
  return directory;
}

// A path is the user's, and a bare name is looked for on PATH.
std::string InterpreterOf(const Task& task, const Function& function) {
  if (function.interpreter.find('/') == std::string::npos) return function.interpreter;
  return fs::path(task.info().client_directory) / function.interpreter;
}

// What pandas makes of a column of this kind that has gaps. Empty if that is `object`.
std::string_view DtypeWithGaps(table::Value::Kind kind) {
  using enum table::Value::Kind;
  switch (kind) {
    case kInteger:
    case kFloat:
    case kDouble:
      return "float64";
    case kTime:
      return "datetime64[us, UTC]";
    case kLocalTime:
      return "datetime64[us]";
    default:
      return "";
  }
}

}  // namespace

PythonProcess::PythonProcess(const Task& task, const Options& options,
                             std::span<const table::Field> columns)
    : task_(task),
      function_(*options.function),
      timeout_(options.debug ? 0 : task.info().timeout_ms),
      position_(MemoryFile("position")),
      stack_(MemoryFile("stack")) {
  position_.Write(ViewAsBytes(Position{}));
  Start(options);
  SendSettings(options.debug, columns);
  try {
    const Message first = Receive();
    if (first.kind != Message::Kind::kReady) throw BadInput(std::string(first.body));
  } catch (const Lost& lost) {
    throw Error(lost.may_be_chance ? ErrorKind::kInternal : ErrorKind::kBadInput,
                "cannot load {}: {} {}{}", function_.file, function_.interpreter, lost.cause,
                lost.stack);
  }
}

void PythonProcess::Start(const Options& options) {
  File other_end;
  std::tie(socket_, other_end) = File::CreateSocketPair();
  ProcessOptions process{
      // The shell only searches PATH.
      .arguments = {"/bin/sh", "-c", R"(exec "$0" "$@")", InterpreterOf(task_, function_), "-B",
                    "-c", kStartRunner, WriteRunner(task_.info().scratch)},
      // Sets then have the same order in every attempt.
      .environment = {{"PYTHONHASHSEED", "0"}},
      .working_directory = WorkingDirectory(task_, options),
      .descriptors = {{STDOUT_FILENO, STDERR_FILENO},
                      {STDERR_FILENO, STDERR_FILENO},
                      {3, other_end.descriptor()},
                      {4, position_.descriptor()},
                      {5, stack_.descriptor()}},
      .creates_process_group = false};
  if (options.debug) {
    process.descriptors[STDIN_FILENO] = STDIN_FILENO;
    std::signal(SIGINT, SIG_IGN);  // Ctrl-C is for the function, or for its debugger.
  }
  process_.emplace(process);
}

void PythonProcess::SendSettings(bool debug, std::span<const table::Field> columns) {
  Encoder bytes;
  PickleWriter pickle(bytes);
  pickle.Start({});
  pickle.StartTuple();
  pickle.AddText(fs::absolute(function_.shipped).native());
  pickle.AddText(function_.file);
  pickle.AddText(function_.name);
  pickle.StartDict();
  for (const auto& [name, value] : function_.params) {
    pickle.AddText(name);
    pickle.AddText(value);
  }
  pickle.EndDict();
  pickle.Add(table::Value::MakeBool(function_.takes_frames));
  pickle.StartDict();
  for (const table::Field& column : columns) {
    const std::string_view dtype = DtypeWithGaps(column.kind);
    if (dtype.empty()) continue;
    pickle.AddText(column.name());
    pickle.AddText(dtype);
  }
  pickle.EndDict();
  pickle.Add(table::Value::MakeBool(debug));
  pickle.EndTuple();
  pickle.End();
  Send(bytes.bytes());
}

PythonProcess::Message PythonProcess::Receive() {
  std::array<char, 1 + sizeof(uint64_t)> head{};
  Read(head);
  const auto size = LoadUnaligned<uint64_t>(&head[1]);
  // The runner sends small batches, so only one huge row can make a message this long.
  if (size > task_.info().max_record + 4 * kMiB) {
    throw BadInput(fmt::format("the function gave a row longer than {}; raise --max-record",
                               FormatSize(task_.info().max_record)));
  }
  body_.resize(size);
  Read(body_);
  RecordProgress();
  return {static_cast<Message::Kind>(head[0]), body_};
}

// If Python has ended, the next Receive says how.
void PythonProcess::Send(std::string_view pickle) {
  const uint64_t size = pickle.size();
  for (std::string_view rest : {ViewAsBytes(size), pickle}) {
    while (!rest.empty()) {
      const ssize_t sent =
          TEMP_FAILURE_RETRY(send(socket_.descriptor(), rest.data(), rest.size(), MSG_NOSIGNAL));
      if (sent < 0) return;
      rest.remove_prefix(sent);
    }
  }
}

PythonProcess::Position PythonProcess::position() const {
  std::array<char, sizeof(Position)> bytes{};
  position_.ReadAt(0, bytes);
  return LoadUnaligned<Position>(bytes.data());
}

void PythonProcess::Finish() {
  Send("");
  const milliseconds tick = Tick();
  for (milliseconds waited{}; waited < kTimeToExit && !process_->WaitForExit(tick);
       waited += tick) {
    RecordProgress();
  }
  process_->Reap();
}

milliseconds PythonProcess::Tick() const {
  if (timeout_.count() == 0) return kLongestTick;
  return std::clamp(timeout_ / 20, milliseconds(1), kLongestTick);
}

void PythonProcess::Read(std::span<char> into) {
  while (!into.empty()) {
    AwaitBytes();
    const ssize_t count = TEMP_FAILURE_RETRY(read(socket_.descriptor(), into.data(), into.size()));
    if (count <= 0) ThrowEnded();
    into = into.subspan(count);
  }
}

// The worker would end a task that hangs without knowing where, so this keeps the time itself. It
// counts ticks, so that a machine that was paused does not look like a function that hangs.
void PythonProcess::AwaitBytes() {
  const milliseconds tick = Tick();
  std::optional<Position> last;
  for (milliseconds idle{}; timeout_.count() == 0 || idle < timeout_;) {
    std::array<pollfd, 2> watched = {
        {{socket_.descriptor(), POLLIN}, {process_->exit_event().descriptor(), POLLIN}}};
    if (TEMP_FAILURE_RETRY(poll(watched.data(), watched.size(), static_cast<int>(tick.count()))) <
        0) {
      throw MakeSystemError("wait for", function_.interpreter);
    }
    if (watched[0].revents != 0) return;
    if (watched[1].revents != 0) ThrowEnded();

    RecordProgress();
    if (on_tick_) on_tick_();
    const Position now = position();
    idle = std::exchange(last, now) == now ? idle + tick : tick;
    // A slow function may still be taking or giving rows. This has it say how many.
    if (timeout_.count() != 0 && idle > timeout_ / 2) process_->SendSignal(SIGURG);
  }
  process_->SendSignal(SIGUSR2);  // It prints its stack, and ends.
  process_->WaitForExit(kLongestTick);
  throw Lost{fmt::format("made no progress for {:g} s, which is the --task-timeout",
                         std::chrono::duration<double>(timeout_).count()),
             Stack()};
}

void PythonProcess::ThrowEnded() {
  process_->WaitForExit(kTimeToExit);
  const ExitStatus status = process_->Reap();
  const int how = status.wait_status;
  std::string cause = status.Describe();
  if (WIFEXITED(how) && WEXITSTATUS(how) == kNoSuchProgram) {
    cause = "is not found where the tasks run; install it, or name another with --interpreter";
  } else if (WIFSIGNALED(how) && WTERMSIG(how) == SIGKILL) {
    cause += ", as the kernel does when memory runs out";
  }
  throw Lost{cause, Stack(), status.WasStopped()};
}

// The lines of the user's own frames, each after a line feed.
std::string PythonProcess::Stack() const {
  std::string dump(8 * kKiB, '\0');
  dump.resize(stack_.ReadAt(0, dump));
  const std::string shipped_directory = fs::absolute(function_.shipped).parent_path() / "";
  const std::string own_directory = fs::path(function_.file).remove_filename();
  std::string stack;
  for (const absl::string_view line : absl::StrSplit(dump, '\n')) {
    if (!absl::StartsWith(line, "  File \"") || absl::StartsWith(line, "  File \"<") ||
        absl::StrContains(line, "/faro_runner/")) {
      continue;
    }
    stack += "\n" + absl::StrReplaceAll(line, {{shipped_directory, own_directory}});
  }
  return stack.empty() ? "" : "\nIts stack, with the latest call first:" + stack;
}

void CheckFunction(const Task& task, const Options& options) {
  // Under --debug there is only one task, and loading twice would repeat the module's breakpoints.
  if (!options.debug) PythonProcess(task, options, {}).Finish();
}

}  // namespace faro::apply
