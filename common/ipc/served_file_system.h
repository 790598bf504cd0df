#pragma once

#include <functional>

#include "common/fs/file_system.h"
#include "proto/task.pb.h"

namespace faro {

// The maximum number of bytes that one StorageRequest reads.
inline constexpr uint32_t kMaxServedRead = 4 << 20;

// The files of an attempt that another process reads and writes for this one: the worker for a
// job's process, and the coordinator for a worker.
class ServedFileSystem final : public FileSystem {
 public:
  // Executes a StorageRequest, and returns the bytes that it read.
  using RequestHandler = std::function<std::string(const pb::StorageRequest&)>;

  explicit ServedFileSystem(RequestHandler send_request) : send_request_(std::move(send_request)) {}

  // Always throws: a task receives its list of files, and cannot list any.
  std::vector<InputFile> List(const std::string& pattern, const ListRules& rules) override;
  std::unique_ptr<Source> Open(const InputFile& file, uint64_t offset) override;
  std::unique_ptr<Sink> Create(const std::string& path) override;

 private:
  RequestHandler send_request_;
};

// The server side of a read: returns up to `length` bytes of `file` from `offset`.
std::string ServeRead(FileSystem& files, const InputFile& file, uint64_t offset, uint32_t length);

}  // namespace faro
