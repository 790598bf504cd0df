#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "common/base/machine.h"
#include "common/rpc/credentials.h"

namespace faro::worker {

struct Options {
  std::string coordinator;
  rpc::CredentialFiles credentials;
  uint32_t slots = GetUsableCores();
  std::vector<fs::path> scratch = {GetDefaultScratchDirectory()};
  uint64_t task_memory_limit = 0;  // The limit on one task's processes together; 0 is none.
  std::string listen = "127.0.0.1:0";
  std::string advertise;  // The host name by which other workers reach `listen`.
  std::string probes;     // The address for health checks without TLS.
  std::chrono::milliseconds fetch_timeout{10'000};
  std::chrono::milliseconds drain_timeout{30'000};
  // If set, the worker serves one `faro run`: it connects at the first byte on stdin, and exits
  // when stdin closes.
  bool is_private = false;
};

// Prints the shuffle address to stdout once it has joined, and works until it is signalled.
// SIGTERM drains it first; SIGINT, or a second signal, does not wait.
void Run(const Options& options);

}  // namespace faro::worker
