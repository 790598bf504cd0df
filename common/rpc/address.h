#pragma once

#include <string>

#include "common/rpc/credentials.h"

namespace faro::rpc {

// Whether `address` is an abstract Unix socket, or a HOST:PORT that resolves only to loopback.
bool IsLoopback(const std::string& address);

// Throws kUsage if listening on `address` would expose the token and the data unencrypted, without
// --insecure.
void CheckMayListen(const std::string& address, const Credentials& credentials);

// Throws kDenied if a call would send the token unencrypted beyond loopback, without --insecure.
void CheckMayConnect(const std::string& address, const Credentials& credentials);

}  // namespace faro::rpc
