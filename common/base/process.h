#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/base/file.h"

namespace faro {

struct ProcessOptions {
  std::vector<std::string> arguments;  // The first is the program's path.
  // Changes to this process's environment; no value removes the variable.
  std::map<std::string, std::optional<std::string>> environment;
  fs::path working_directory;
  // Maps a descriptor number in the child to the parent's descriptor that it receives. Unless
  // listed, 0 to 2 are /dev/null.
  std::map<int, int> descriptors;
  // If false, the child stays in the parent's process group, so killing that group also kills the
  // child's descendants.
  bool creates_process_group = true;
};

struct ExitStatus {
  int wait_status = 0;

  bool ok() const { return wait_status == 0; }
  // Whether the process was killed by SIGKILL or SIGTERM, which are sent externally.
  bool WasStopped() const;
  // Returns text such as "exited with status 3" or "was killed by signal 11 (Segmentation fault)".
  std::string Describe() const;
};

// A child process. If it has its own process group, the whole group is killed with it.
class Process {
 public:
  explicit Process(const ProcessOptions& options);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() { Reap(); }

  pid_t id() const { return id_; }
  // Becomes readable when the child has exited.
  const File& exit_event() const { return exit_event_; }
  bool WaitForExit(std::chrono::milliseconds timeout) const;
  void SendSignal(int signal) const;
  void SendSignalToGroup(int signal) const;
  // Kills the remaining processes of the group, and returns the child's exit status.
  ExitStatus Reap();

 private:
  pid_t id_ = 0;
  File exit_event_;
  std::optional<ExitStatus> status_;
};

// Raises this process's soft RLIMIT_NOFILE to the hard limit. Child processes get the original
// limit, since some programs misbehave under a high one.
void RaiseDescriptorLimit();

// Returns whether `file` has data or reaches EOF within `timeout`.
bool WaitUntilReadable(const File& file, std::chrono::milliseconds timeout);

}  // namespace faro
