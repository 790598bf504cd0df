#pragma once

#include <memory>

#include "common/rpc/server.h"
#include "coordinator/cluster/cluster.h"

namespace faro::coordinator {

// Serves `cluster` at `address` as the Coordinator service of services.proto.
std::unique_ptr<rpc::Server> StartCoordinatorServer(const std::string& address, Cluster& cluster,
                                                    const rpc::Credentials& credentials);

}  // namespace faro::coordinator
