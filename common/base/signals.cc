#include "common/base/signals.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <vector>

#include "common/base/process.h"

namespace faro {

StopSignals::StopSignals() {
  sigset_t blocked_signals;
  sigemptyset(&blocked_signals);
  sigaddset(&blocked_signals, SIGINT);
  sigaddset(&blocked_signals, SIGTERM);
  struct sigaction on_hangup{};
  sigaction(SIGHUP, nullptr, &on_hangup);
  if (on_hangup.sa_handler != SIG_IGN)
    sigaddset(&blocked_signals, SIGHUP);  // nohup ignores SIGHUP.
  signals_ = File(signalfd(-1, &blocked_signals, SFD_CLOEXEC), "signals");
  sigaddset(&blocked_signals, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &blocked_signals, &previous_mask_);
}

StopSignals::~StopSignals() { pthread_sigmask(SIG_SETMASK, &previous_mask_, nullptr); }

int StopSignals::Wait(std::chrono::milliseconds timeout,
                      std::initializer_list<int> monitored_pipes) const {
  // poll reports a closed pipe even if no events are requested.
  std::vector<pollfd> poll_entries = {{signals_.descriptor(), POLLIN}};
  for (const int descriptor : monitored_pipes) poll_entries.push_back({descriptor});
  if (TEMP_FAILURE_RETRY(
          poll(poll_entries.data(), poll_entries.size(), static_cast<int>(timeout.count()))) <= 0) {
    return 0;
  }
  if (poll_entries.front().revents == 0) return SIGPIPE;
  signalfd_siginfo received{};
  signals_.Read({reinterpret_cast<char*>(&received), sizeof received});
  return static_cast<int>(received.ssi_signo);
}

bool StopSignals::HasPendingSignal() const { return WaitUntilReadable(signals_, {}); }

void StopSignals::ExitWithSignal(int signal) {
  sigset_t signal_set;
  sigemptyset(&signal_set);
  sigaddset(&signal_set, signal);
  std::signal(signal, SIG_DFL);
  pthread_sigmask(SIG_UNBLOCK, &signal_set, nullptr);
  std::raise(signal);
  _exit(128 + signal);
}

}  // namespace faro
