#pragma once

#include "common/rpc/coordinator_client.h"
#include "common/rpc/current_session.h"
#include "worker/attempts/memory_limit.h"
#include "worker/attempts/workspace.h"
#include "worker/shuffle/fetcher.h"

namespace faro::worker {

// The state that a worker's components share for the lifetime of the process.
struct Context {
  Workspace& workspace;
  MemoryLimit& memory_limit;
  rpc::CoordinatorClient coordinator;
  ShuffleContext shuffle;
  rpc::CurrentSession session;
};

}  // namespace faro::worker
