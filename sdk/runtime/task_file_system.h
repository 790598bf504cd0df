#pragma once

#include <mutex>

#include "common/fs/local_file_system.h"
#include "common/ipc/served_file_system.h"

namespace faro::internal {

// The file system of a job process. Accesses local files directly, and all others through the
// worker.
class TaskFileSystem final : public LocalFileSystem {
 public:
  explicit TaskFileSystem(const pb::Task& task);

  std::unique_ptr<Source> Open(const InputFile& file, uint64_t offset) override;
  std::unique_ptr<Sink> Create(const std::string& path) override;

 private:
  std::string SendStorageRequest(const pb::StorageRequest& request);

  ServedFileSystem served_;
  bool output_served_;
  std::mutex mutex_;
  File socket_;
};

}  // namespace faro::internal
