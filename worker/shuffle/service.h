#pragma once

#include <memory>

#include "common/rpc/server.h"
#include "worker/shuffle/store.h"

namespace faro::worker {

// Serves the runs in the store as services.proto's Shuffle. Its health status starts as
// NOT_SERVING.
std::unique_ptr<rpc::Server> ServeShuffle(const std::string& address, RunStore& store,
                                          const rpc::Credentials& credentials);

}  // namespace faro::worker
