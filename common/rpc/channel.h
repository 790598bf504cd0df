#pragma once

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>

#include <chrono>
#include <functional>
#include <optional>
#include <stop_token>

#include "common/rpc/credentials.h"

namespace faro::rpc {

// A gRPC channel to one server. It connects and reconnects automatically.
struct Channel {
  // `role` names the server in messages.
  Channel(std::string_view role, const std::string& address, const Credentials& credentials);

  // Whether the last connection attempt failed.
  bool HasFailed() const { return grpc->GetState(false) == GRPC_CHANNEL_TRANSIENT_FAILURE; }

  std::string peer;
  std::string token;
  bool has_tls;
  std::shared_ptr<grpc::Channel> grpc;
};

// One RPC, which carries the channel's token and is cancelled by `stop`.
class Call {
 public:
  Call(const Channel& channel, const std::stop_token& stop,
       std::optional<std::chrono::milliseconds> timeout = {});

  grpc::ClientContext* context() { return &context_; }

  // Throws the Error that corresponds to `status`, unless `status` is OK.
  void Check(const grpc::Status& status) const;

  // Passes each message of a server stream to `on_message`. If `on_message` throws, the call is
  // cancelled.
  template <class Message, class Reader>
  void ReadAll(Reader& reader, const std::function<void(const Message&)>& on_message) {
    try {
      for (Message message; reader.Read(&message);) on_message(message);
    } catch (...) {
      context_.TryCancel();
      throw;
    }
    Check(reader.Finish());
  }

 private:
  const Channel& channel_;
  std::stop_token stop_;
  grpc::ClientContext context_;
  std::stop_callback<std::function<void()>> on_stop_;
};

}  // namespace faro::rpc
