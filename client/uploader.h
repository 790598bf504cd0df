#pragma once

#include <functional>
#include <mutex>
#include <thread>

#include "common/rpc/coordinator_client.h"

namespace faro::client {

// Uploads files to the coordinator, and resumes after an outage, since a pipe cannot be read again.
// During this object's lifetime the coordinator retains the uploads, however long a slow pipe
// takes.
class Uploader {
 public:
  // `check` is as for RetryDuringOutage. Throws kUnavailable if the coordinator is unreachable now.
  Uploader(rpc::CoordinatorClient coordinator, std::function<void()> check);

  // Reads the rest of `file`, and returns its digest.
  std::string UploadFile(const File& file);

 private:
  void RetainUpload(const std::string& name);
  void RenewUploads(const std::stop_token& stop);

  const rpc::CoordinatorClient coordinator_;
  const std::function<void()> check_;
  std::mutex mutex_;  // Guards `uploads_`.
  pb::BlobList uploads_;
  std::jthread renewal_thread_;
};

}  // namespace faro::client
