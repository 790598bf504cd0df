#include "client/init_process.h"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "common/base/error.h"

namespace faro::client {
namespace {

// A terminal sends these signals to its whole foreground process group. If they were forwarded, the
// child would receive one Ctrl-C twice.
bool IsKeyboardSignal(const siginfo_t& signal) {
  return signal.si_code == SI_KERNEL && (signal.si_signo == SIGINT || signal.si_signo == SIGQUIT);
}

// Reaps all exited children. Exits this process if `child` is one of them.
void ReapExitedChildren(pid_t child) {
  int status = 0;
  for (pid_t exited_pid = 0; (exited_pid = waitpid(-1, &status, WNOHANG)) > 0;) {
    if (exited_pid == child)
      _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
  }
}

[[noreturn]] void ServeAsInit(pid_t child, const sigset_t& handled_signals) {
  for (;;) {
    siginfo_t signal{};
    if (sigwaitinfo(&handled_signals, &signal) < 0) continue;
    if (signal.si_signo == SIGCHLD) {
      ReapExitedChildren(child);
    } else if (!IsKeyboardSignal(signal)) {
      kill(child, signal.si_signo);
    }
  }
}

}  // namespace

void ForkIfInitProcess() {
  if (getpid() != 1) return;
  sigset_t handled_signals;
  sigemptyset(&handled_signals);
  for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM})
    sigaddset(&handled_signals, signal);
  sigset_t previous;
  sigprocmask(SIG_BLOCK, &handled_signals, &previous);
  std::signal(SIGCHLD, SIG_DFL);  // If SIGCHLD were ignored, the child's exit would be missed.

  const pid_t child = fork();
  if (child < 0) throw MakeSystemError("fork", "process 1");
  if (child > 0) ServeAsInit(child, handled_signals);
  sigprocmask(SIG_SETMASK, &previous, nullptr);
}

}  // namespace faro::client
