#pragma once

#include "coordinator/cluster/cluster.h"
#include "coordinator/web/http_server.h"

namespace faro::coordinator {

// Serves the status page, its JSON API and the metrics. Throws kNotFound for any other path.
// `address` is the address on which the coordinator listens for clients and workers.
HttpReply HandleHttpRequest(Cluster& cluster, const std::string& address,
                            const HttpRequest& request);

}  // namespace faro::coordinator
