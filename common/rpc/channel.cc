#include "common/rpc/channel.h"

#include <grpc/grpc.h>
#include <grpc/support/log.h>
#include <grpcpp/create_channel.h>
#include <spdlog/spdlog.h>

#include "common/base/resource_limits.h"
#include "common/base/wait.h"
#include "common/rpc/address.h"
#include "common/rpc/wire.h"

namespace faro::rpc {

void SetUpGrpc() {
  static std::once_flag once;
  std::call_once(once, [] {
    // gRPC's log goes to the debug level, since Faro's own errors report the same failures.
    gpr_set_log_function(
        [](gpr_log_func_args* entry) { spdlog::debug("gRPC: {}", entry->message); });
    CheckThreadCapacity(kThreadsPerProcess);
    grpc_init();  // Never undone: the library's shutdown can wait ten seconds for a poller.
  });
}

Channel::Channel(std::string_view role, const std::string& address, const Credentials& credentials)
    : peer(fmt::format("the {} at {}", role, address)),
      token(credentials.token),
      has_tls(credentials.has_tls()) {
  CheckMayConnect(address, credentials);
  SetUpGrpc();
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(kMaxReplySize);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);  // $http_proxy would capture even loopback.
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);  // A new channel inherits no back-off.
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMs);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kKeepaliveMs);
  // 0 is unlimited; the default is two.
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  if (has_tls) arguments.SetSslTargetNameOverride(kServerName);
  grpc = grpc::CreateCustomChannel(
      address,
      has_tls ? grpc::SslCredentials({credentials.authority}) : grpc::InsecureChannelCredentials(),
      arguments);
}

Call::Call(const Channel& channel, const std::stop_token& stop,
           std::optional<std::chrono::milliseconds> timeout)
    : channel_(channel), stop_(stop), on_stop_(stop, [this] { context_.TryCancel(); }) {
  // gRPC reconnects only while some thread waits on the channel, and a call that fails at once
  // never waits.
  if (channel.HasFailed()) {
    channel.grpc->WaitForConnected(std::chrono::system_clock::now() +
                                   std::chrono::milliseconds(50));
  }
  context_.AddMetadata(kTokenKey, kTokenPrefix + channel.token);
  if (timeout) context_.set_deadline(std::chrono::system_clock::now() + *timeout);
}

void Call::Check(const grpc::Status& status) const {
  if (status.ok()) return;
  ThrowIfStopped(stop_);
  const auto is_unavailable_with = [&](const char* text) {
    return status.error_code() == grpc::UNAVAILABLE &&
           status.error_message().find(text) != std::string::npos;
  };
  if (is_unavailable_with("Ssl handshake failed")) {
    throw Error(ErrorKind::kDenied,
                "the TLS handshake with {} failed: its certificate is not signed by the CA in "
                "ca.pem beside the token file, or has expired, or it runs without TLS",
                channel_.peer);
  }
  // RESOURCE_EXHAUSTED can also mean that a message is too large, which is not retryable.
  if (status.error_code() == grpc::RESOURCE_EXHAUSTED &&
      status.error_message() == "Server Threadpool Exhausted") {
    throw Error(ErrorKind::kUnavailable,
                "{} cannot start a thread for the call; raise its limit on processes (`ulimit -u`)",
                channel_.peer);
  }
  const bool may_require_tls =
      !channel_.has_tls && is_unavailable_with("failed to connect") &&
      (is_unavailable_with("Socket closed") || is_unavailable_with("reset by peer"));
  for (const auto& [kind, code] : kStatusCodes) {
    if (code != status.error_code()) continue;
    if (kind == ErrorKind::kUnavailable) {
      throw Error(kind, "cannot reach {}: {}{}", channel_.peer, status.error_message(),
                  may_require_tls ? "; if it uses TLS, copy its ca.pem beside the token file" : "");
    }
    if (kind == ErrorKind::kDenied) {
      throw Error(kind, "{} rejected the call: {}", channel_.peer, status.error_message());
    }
    throw Error(kind, "{}", status.error_message());
  }
  if (status.error_code() == grpc::StatusCode::UNIMPLEMENTED)
    throw Error(ErrorKind::kInternal, "{} runs a version of Faro that does not implement this RPC",
                channel_.peer);
  throw Error(ErrorKind::kInternal, "a call to {} failed: {}", channel_.peer,
              status.error_message());
}

}  // namespace faro::rpc
