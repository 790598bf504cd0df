#pragma once

#include <string>

#include "common/base/bytes.h"
#include "common/base/file.h"
#include "common/rpc/credentials.h"
#include "coordinator/core/scheduler.h"

namespace faro::coordinator {

struct Options {
  std::string listen = "127.0.0.1:7470";
  std::string http;    // The address of the status page.
  std::string probes;  // The address for health checks without TLS.
  fs::path state;
  uint64_t max_upload = 16 * kGiB;
  rpc::CredentialFiles credentials;
  Policy policy;
  // An ended job's status and logs are retained until either limit is exceeded.
  uint32_t max_retained_jobs = 1000;
  Time job_retention = std::chrono::days(7);
  // The retention period of uploads that no running job uses, and of unread output for stdout.
  Time file_retention = std::chrono::hours(1);
  // If set, the coordinator serves one `faro run`: it stores nothing durably, and when stdin
  // closes, it cancels its job and removes its state.
  bool is_private = false;
};

}  // namespace faro::coordinator
