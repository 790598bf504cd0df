#include "common/base/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <thread>

#include "common/base/error.h"

namespace faro {
namespace {

std::optional<rlimit> inherited_descriptor_limit;  // Set once RaiseDescriptorLimit has run.

std::vector<std::string> BuildChildEnvironment(const ProcessOptions& options) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!options.environment.contains(std::string(*entry, std::strcspn(*entry, "=")))) {
      entries.emplace_back(*entry);
    }
  }
  for (const auto& [name, value] : options.environment) {
    if (value) entries.push_back(name + "=" + *value);
  }
  return entries;
}

std::vector<char*> ToCStringArray(const std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  std::ranges::transform(strings, pointers.begin(),
                         [](const std::string& text) { return const_cast<char*>(text.c_str()); });
  return pointers;
}

// Returns posix_spawn's error number.
int SpawnProcess(const ProcessOptions& options, pid_t& id) {
  const std::vector<std::string> environment = BuildChildEnvironment(options);
  const int first_unused =
      std::max(3, options.descriptors.empty() ? 0 : options.descriptors.rbegin()->first + 1);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  // Duplicates each source above all targets, so that one dup2 cannot overwrite another's source.
  std::vector<File> sources;
  for (int target = 0; target < first_unused; ++target) {
    if (const auto source = options.descriptors.find(target); source != options.descriptors.end()) {
      sources.emplace_back(fcntl(source->second, F_DUPFD_CLOEXEC, first_unused), "a descriptor");
      if (sources.back().descriptor() < 0) {
        posix_spawn_file_actions_destroy(&actions);
        return EMFILE;
      }
      posix_spawn_file_actions_adddup2(&actions, sources.back().descriptor(), target);
    } else {
      posix_spawn_file_actions_addopen(&actions, target, "/dev/null", O_RDWR, 0);
    }
  }
  posix_spawn_file_actions_addclosefrom_np(&actions, first_unused);
  if (!options.working_directory.empty()) {
    posix_spawn_file_actions_addchdir_np(&actions, options.working_directory.c_str());
  }

  // A child would otherwise inherit our blocked and ignored signals.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           (options.creates_process_group ? POSIX_SPAWN_SETPGROUP : 0) |
                               POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  const int error =
      posix_spawn(&id, options.arguments.front().c_str(), &actions, &attributes,
                  ToCStringArray(options.arguments).data(), ToCStringArray(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

}  // namespace

bool ExitStatus::WasStopped() const {
  return WIFSIGNALED(wait_status) &&
         (WTERMSIG(wait_status) == SIGKILL || WTERMSIG(wait_status) == SIGTERM);
}

std::string ExitStatus::Describe() const {
  if (WIFEXITED(wait_status)) return fmt::format("exited with status {}", WEXITSTATUS(wait_status));
  const int signal = WTERMSIG(wait_status);
  const char* const description = sigdescr_np(signal);
  return fmt::format("was killed by signal {} ({})", signal, description ? description : "unknown");
}

Process::Process(const ProcessOptions& options) {
  // Executing a program that was just written fails with ETXTBSY while another thread's child,
  // between its fork and its exec, has a copy of the writer's descriptor.
  constexpr int kBusyRetries = 200;
  int error = SpawnProcess(options, id_);
  for (int retries = 0; error == ETXTBSY && retries < kBusyRetries; ++retries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    error = SpawnProcess(options, id_);
  }
  if (error != 0) throw MakeSystemError("start", options.arguments.front(), error);
  if (inherited_descriptor_limit)
    prlimit(id_, RLIMIT_NOFILE, &*inherited_descriptor_limit, nullptr);

  const auto descriptor = static_cast<int>(syscall(SYS_pidfd_open, id_, 0));
  if (descriptor < 0) {
    error = errno;
    Reap();
    if (error == ENOSYS || error == EPERM) {
      throw Error(
          ErrorKind::kHost,
          "pidfd_open is unsupported or not permitted: Faro needs Linux 5.3 or later, and in a "
          "container a seccomp profile that allows that call");
    }
    throw MakeSystemError("monitor", options.arguments.front(), error);
  }
  exit_event_ = File(descriptor, options.arguments.front());
}

bool Process::WaitForExit(std::chrono::milliseconds timeout) const {
  return WaitUntilReadable(exit_event_, timeout);
}

void Process::SendSignal(int signal) const {
  if (!status_) kill(id_, signal);
}

void Process::SendSignalToGroup(int signal) const {
  // Until the child is reaped, no other process group can reuse its id.
  if (!status_) kill(-id_, signal);
}

ExitStatus Process::Reap() {
  if (!status_) {
    SendSignalToGroup(SIGKILL);
    kill(id_, SIGKILL);  // The child may have left its process group.
    status_.emplace();
    TEMP_FAILURE_RETRY(waitpid(id_, &status_->wait_status, 0));
  }
  return *status_;
}

void RaiseDescriptorLimit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  inherited_descriptor_limit = limit;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

bool WaitUntilReadable(const File& file, std::chrono::milliseconds timeout) {
  pollfd poll_entry{.fd = file.descriptor(), .events = POLLIN};
  return TEMP_FAILURE_RETRY(poll(&poll_entry, 1, static_cast<int>(timeout.count()))) > 0;
}

}  // namespace faro
