#pragma once

// The constants that RPC clients and servers share.

#include <grpcpp/support/status_code_enum.h>

#include <array>
#include <utility>

#include "common/base/bytes.h"
#include "common/base/error.h"

namespace faro::rpc {

inline constexpr int kMaxRequestSize = 16 * kMiB;
inline constexpr int kMaxReplySize = 64 * kMiB;

// A task or a report larger than this size is sent in pages of this size.
inline constexpr size_t kPageSize = kMiB;

// The approximate thread count of an idle process with a gRPC server.
inline constexpr uint32_t kThreadsPerProcess = 24;

// Call this before making a channel or a server.
void SetUpGrpc();

inline constexpr const char* kTokenKey = "authorization";
inline constexpr const char* kTokenPrefix = "Bearer ";

// An idle connection is pinged at this interval, and closed if no response arrives within the same
// time.
inline constexpr int kKeepaliveMs = 20'000;

inline constexpr std::array<std::pair<ErrorKind, grpc::StatusCode>, 9> kStatusCodes = {{
    {ErrorKind::kUsage, grpc::INVALID_ARGUMENT},
    {ErrorKind::kBadInput, grpc::FAILED_PRECONDITION},
    {ErrorKind::kNotFound, grpc::NOT_FOUND},
    {ErrorKind::kDenied, grpc::UNAUTHENTICATED},
    {ErrorKind::kHost, grpc::ABORTED},
    {ErrorKind::kUnavailable, grpc::UNAVAILABLE},
    {ErrorKind::kUnavailable, grpc::DEADLINE_EXCEEDED},
    {ErrorKind::kUnavailable, grpc::CANCELLED},  // By a server that is shutting down.
    {ErrorKind::kCancelled, grpc::UNAVAILABLE},
}};

}  // namespace faro::rpc
