#pragma once

#include <functional>
#include <string>
#include <thread>
#include <vector>

#include "common/base/file.h"

namespace faro::rpc {

// Accepts a server's connections, and closes those that would exhaust the process's descriptors.
// gRPC's own listener stops accepting permanently once it reaches the descriptor limit.
class Listener {
 public:
  // `address` is HOST:PORT, where port 0 selects a free port, or unix-abstract:NAME.
  explicit Listener(std::string address);

  // Starts a thread that passes ownership of each accepted descriptor to `on_connection`.
  void Start(std::function<void(int)> on_connection);

  // The listening address, with port 0 replaced by the assigned port.
  const std::string& address() const { return address_; }

 private:
  void AcceptConnections(const std::stop_token& stop,
                         const std::function<void(int)>& on_connection) const;

  std::string address_;
  std::vector<File> sockets_;
  std::jthread thread_;
};

// Whether so many descriptors are in use that long-polling calls should return early, to free
// descriptors for other calls.
bool IsNearDescriptorLimit();

}  // namespace faro::rpc
