#pragma once

#include <chrono>
#include <csignal>

#include "common/base/file.h"

namespace faro {

// Blocks SIGINT, SIGTERM, SIGHUP and SIGPIPE during its lifetime, so that a process can clean up.
// Construct it before any thread starts. A signal that is still pending terminates the process when
// this object is destroyed.
class StopSignals {
 public:
  StopSignals();
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;
  ~StopSignals();

  static constexpr std::chrono::milliseconds kNoTimeout{-1};

  // Returns the number of the received signal, or 0 after `timeout`. Returns SIGPIPE if the other
  // end of one of `monitored_pipes` is closed.
  int Wait(std::chrono::milliseconds timeout,
           std::initializer_list<int> monitored_pipes = {}) const;

  // Whether a signal has arrived that Wait has not yet returned.
  bool HasPendingSignal() const;

  // Terminates the process with the default action of `signal`.
  [[noreturn]] static void ExitWithSignal(int signal);

 private:
  sigset_t previous_mask_{};
  File signals_;
};

}  // namespace faro
