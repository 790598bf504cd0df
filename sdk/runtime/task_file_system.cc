#include "sdk/runtime/task_file_system.h"

#include "common/base/progress.h"
#include "common/fs/local_listing.h"
#include "common/ipc/message_socket.h"
#include "common/ipc/proto_conversions.h"

namespace faro::internal {

TaskFileSystem::TaskFileSystem(const pb::Task& task)
    : LocalFileSystem({.transient = task.output_is_transient()}),
      served_([this](const pb::StorageRequest& request) { return SendStorageRequest(request); }),
      output_served_(task.output_served()) {}

std::unique_ptr<Source> TaskFileSystem::Open(const InputFile& file, uint64_t offset) {
  return IsLocallyReadable(file) ? LocalFileSystem::Open(file, offset) : served_.Open(file, offset);
}

std::unique_ptr<Sink> TaskFileSystem::Create(const std::string& path) {
  return output_served_ ? served_.Create(path) : LocalFileSystem::Create(path);
}

std::string TaskFileSystem::SendStorageRequest(const pb::StorageRequest& request) {
  const std::lock_guard lock(mutex_);
  if (socket_.descriptor() < 0) socket_ = File::Duplicate(kStorageSocket, "the storage socket");
  pb::StorageReply reply;
  if (!SendMessage(socket_, request) || !ReceiveMessage(socket_, reply)) {
    throw Error(ErrorKind::kHost,
                "cannot access the job's files: the worker closed the storage socket");
  }
  if (reply.has_failure())
    throw Error(GetErrorKind(reply.failure()), "{}", reply.failure().message());
  RecordProgress(reply.data().size());
  return std::move(*reply.mutable_data());
}

}  // namespace faro::internal
