#pragma once

#include <memory>
#include <string>

#include "common/rpc/credentials.h"

namespace grpc {
class Server;
class Service;
}  // namespace grpc

namespace faro::rpc {

class Listener;

// Serves one service, with a thread for each call, until it is destroyed. It also serves gRPC's
// health and reflection services, which need no token.
class Server {
 public:
  // `address` is HOST:PORT, where port 0 selects a free port, or unix-abstract:NAME.
  Server(const std::string& address, const Credentials& credentials,
         std::unique_ptr<grpc::Service> service, bool is_serving = true);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  // Cancels the running calls and waits for their handlers, so wake any blocked handlers first.
  ~Server();

  // The listening address, with port 0 replaced by the assigned port.
  const std::string& address() const;

  // Sets the health service's status for the empty service name.
  // The service name "liveness" is always SERVING.
  void SetServing(bool is_serving);

 private:
  std::unique_ptr<grpc::Service> service_;
  std::unique_ptr<grpc::Server> server_;
  std::unique_ptr<Listener> listener_;
};

// Serves only health and reflection, for probes that do not support TLS. Returns null if `address`
// is empty.
std::unique_ptr<Server> ServeProbes(const std::string& address, bool is_serving);

}  // namespace faro::rpc
