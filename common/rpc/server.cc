#include "common/rpc/server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include "common/rpc/address.h"
#include "common/rpc/handler.h"
#include "common/rpc/listener.h"
#include "common/rpc/wire.h"

namespace faro::rpc {

namespace {

std::shared_ptr<grpc::ServerCredentials> MakeServerCredentials(const Credentials& credentials) {
  if (!credentials.has_tls()) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions options;
  options.pem_key_cert_pairs.push_back({credentials.key, credentials.certificate});
  return grpc::SslServerCredentials(options);
}

}  // namespace

Server::Server(const std::string& address, const Credentials& credentials,
               std::unique_ptr<grpc::Service> service, bool is_serving)
    : service_(std::move(service)) {
  CheckMayListen(address, credentials);
  listener_ = std::make_unique<Listener>(address);
  SetUpGrpc();
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  builder.SetMaxReceiveMessageSize(kMaxRequestSize);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS,
                             kKeepaliveMs / 2);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 3 * kKeepaliveMs);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  using Acceptor = grpc::experimental::ExternalConnectionAcceptor;
  const std::shared_ptr<Acceptor> acceptor = builder.experimental().AddExternalConnectionAcceptor(
      grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD,
      MakeServerCredentials(credentials));
  if (service_) builder.RegisterService(service_.get());
  server_ = builder.BuildAndStart();
  if (!server_) throw Error(ErrorKind::kHost, "gRPC cannot start a server on {}", address);
  server_->GetHealthCheckService()->SetServingStatus("liveness", true);
  SetServing(is_serving);
  listener_->Start([acceptor](int connection) {
    Acceptor::NewConnectionParameters parameters{.fd = connection};
    acceptor->HandleNewConnection(&parameters);
  });
}

Server::~Server() {
  listener_.reset();
  server_->Shutdown(std::chrono::system_clock::now());
}

const std::string& Server::address() const { return listener_->address(); }

void Server::SetServing(bool is_serving) {
  server_->GetHealthCheckService()->SetServingStatus("", is_serving);
}

std::unique_ptr<Server> ServeProbes(const std::string& address, bool is_serving) {
  return address.empty() ? nullptr
                         : std::make_unique<Server>(address, Credentials{.insecure = true}, nullptr,
                                                    is_serving);
}

grpc::Status HandleRpc(const grpc::ServerContext& context, const Credentials& credentials,
                       const std::function<void()>& work) {
  const auto entry = context.client_metadata().find(kTokenKey);
  if (entry == context.client_metadata().end()) {
    return {grpc::UNAUTHENTICATED, "the request has no token"};
  }
  const std::string_view authorization(entry->second.data(), entry->second.size());
  const std::string_view prefix = kTokenPrefix;
  if (!authorization.starts_with(prefix) ||
      !credentials.MatchesToken(authorization.substr(prefix.size()))) {
    return {grpc::UNAUTHENTICATED, "the token is wrong (see --token-file)"};
  }
  try {
    work();
    return grpc::Status::OK;
  } catch (const std::exception& error) {
    // gRPC drops a status whose escaped message exceeds 8 KiB.
    const std::string message = FormatError(error).substr(0, 2000);
    for (const auto& [kind, code] : kStatusCodes) {
      if (kind == GetErrorKind(error)) return {code, message};
    }
    return {grpc::INTERNAL, message};
  }
}

}  // namespace faro::rpc
