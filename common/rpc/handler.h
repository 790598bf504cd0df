#pragma once

#include <grpcpp/impl/service_type.h>
#include <grpcpp/server_context.h>

#include <functional>

#include "common/base/error.h"
#include "common/rpc/credentials.h"

namespace faro::rpc {

// The body of every RPC handler: checks the caller's token, runs `work`, and turns an exception
// into the status that makes the caller throw one of the same kind.
grpc::Status HandleRpc(const grpc::ServerContext& context, const Credentials& credentials,
                       const std::function<void()>& work);

// Writes `message` to the caller's stream. Throws kCancelled if the caller has disconnected.
template <class Writer, class Message>
void WriteToStream(Writer& writer, const Message& message) {
  if (!writer.Write(message))
    throw Error(ErrorKind::kCancelled, "the caller closed the RPC stream");
}

}  // namespace faro::rpc
