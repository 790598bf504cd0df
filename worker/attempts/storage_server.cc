#include "worker/attempts/storage_server.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/ids.h"
#include "common/ipc/message_socket.h"
#include "common/ipc/proto_conversions.h"

namespace faro::worker {
namespace {

std::vector<s3::Range> ListS3Ranges(const pb::Task& task) {
  std::vector<s3::Range> ranges;
  for (const pb::FileRange& file_range : task.file_ranges()) {
    if (!IsLocalPath(file_range.file().path()))
      ranges.push_back({FromProto(file_range.file()), file_range.offset(), file_range.length()});
  }
  return ranges;
}

}  // namespace

// The staging directory has the job's random id in its name, so it cannot be confused with another.
// This user must also own it, or the coordinator could not move the files written there.
bool CanAccessOutputDirectory(const std::string& output_directory) {
  const fs::path staging = fs::path(output_directory).parent_path();
  struct stat status{};
  return staging.is_absolute() && stat(staging.c_str(), &status) == 0 &&
         status.st_uid == geteuid() && access(staging.c_str(), W_OK) == 0;
}

StorageServer::StorageServer(const rpc::AttemptClient& coordinator, pb::Task& task,
                             ProcessOptions& process)
    : output_directory_(task.output_directory()),
      relayed_([&coordinator](const auto& request) { return coordinator.Relay(request); }),
      s3_(coordinator.stop(), ListS3Ranges(task), [&coordinator](const std::string& name) {
        const pb::UploadReply upload = coordinator.BeginUpload(name);
        return s3::Upload{upload.url(), upload.upload()};
      }) {
  task.set_output_served(!CanAccessOutputDirectory(output_directory_));
  std::tie(socket_, child_socket_) = File::CreateSocketPair();
  process.descriptors[kStorageSocket] = child_socket_.descriptor();
  thread_ = std::jthread([this](const std::stop_token& stop) { ServeRequests(stop); });
}

void StorageServer::Finish(pb::TaskResult& result) {
  thread_ = {};
  const std::map<std::string, s3::Upload> uploads = s3_.FinishUploads();
  for (pb::OutputFile& file : *result.mutable_files()) {
    if (const auto upload = uploads.find(file.name()); upload != uploads.end()) {
      file.set_upload(upload->second.id);
      for (const std::string& etag : upload->second.etags) file.add_etags(etag);
    }
  }
}

void StorageServer::ServeRequests(const std::stop_token& stop) {
  const std::stop_callback wake(stop, [this] { shutdown(socket_.descriptor(), SHUT_RDWR); });
  for (;;) {
    pb::StorageReply reply;
    try {
      pb::StorageRequest request;
      if (!ReceiveMessage(socket_, request)) return;
      reply.set_data(HandleRequest(request));
    } catch (const std::exception& error) {
      const ErrorKind kind = GetErrorKind(error);
      const bool is_host_failure = kind != ErrorKind::kBadInput && kind != ErrorKind::kInternal;
      *reply.mutable_failure() =
          MakeFailure(is_host_failure ? ErrorKind::kHost : kind, error.what());
    }
    if (!SendMessage(socket_, reply)) return;
  }
}

std::string StorageServer::HandleRequest(const pb::StorageRequest& request) {
  if (request.has_read()) {
    const pb::StorageRequest::Read& read = request.read();
    return ServeRead(files_, FromProto(read.file()), read.offset(), read.length());
  }
  const pb::StorageRequest::Write& write = request.write();
  std::unique_ptr<Sink>& file = open_files_[write.name()];
  if (!file) file = files_.Create(output_directory_ + "/" + ValidateFileName(write.name()));
  file->Write(write.data());
  if (write.last()) {
    file->Finish();
    open_files_.erase(write.name());
  }
  return "";
}

}  // namespace faro::worker
