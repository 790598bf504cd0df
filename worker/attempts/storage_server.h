#pragma once

#include <map>
#include <thread>

#include "common/base/process.h"
#include "common/fs/s3/s3_file_system.h"
#include "common/ipc/served_file_system.h"
#include "common/rpc/attempt_client.h"

namespace faro::worker {

// Whether this host can create and remove the files of an attempt's output directory itself.
bool CanAccessOutputDirectory(const std::string& output_directory);

// Reads and writes, for one job's process, the files that the process cannot access itself: those
// in S3, and, through the coordinator, those that are not shared with this host.
class StorageServer {
 public:
  // Marks in `task` whether its output must be served, and gives `process` its socket.
  StorageServer(const rpc::AttemptClient& coordinator, pb::Task& task, ProcessOptions& process);

  // Must be called after the process has ended. Waits for the uploads of its files, and records
  // them in `result`.
  void Finish(pb::TaskResult& result);

 private:
  void ServeRequests(const std::stop_token& stop);
  std::string HandleRequest(const pb::StorageRequest& request);

  const std::string output_directory_;
  ServedFileSystem relayed_;
  s3::S3FileSystem s3_;
  SchemeFileSystem files_{relayed_, s3_};
  std::map<std::string, std::unique_ptr<Sink>> open_files_;  // Keyed by file name.

  File socket_;
  File child_socket_;
  std::jthread thread_;
};

}  // namespace faro::worker
