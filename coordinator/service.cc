#include "coordinator/service.h"

#include <absl/cleanup/cleanup.h>
#include <unistd.h>

#include <semaphore>

#include "common/base/directory.h"
#include "common/base/durable_file.h"
#include "common/base/hook.h"
#include "common/base/text.h"
#include "common/fs/local_file_system.h"
#include "common/ipc/message_socket.h"
#include "common/ipc/proto_conversions.h"
#include "common/ipc/served_file_system.h"
#include "common/output/destination.h"
#include "common/output/result_files.h"
#include "common/output/staging.h"
#include "common/rpc/channel.h"
#include "common/rpc/handler.h"
#include "common/rpc/listener.h"
#include "common/rpc/wire.h"
#include "common/status/status_format.h"
#include "coordinator/cluster/verification.h"
#include "proto/services.grpc.pb.h"

namespace faro::coordinator {
namespace {

using namespace std::chrono_literals;
using Context = grpc::ServerContext;
using grpc::ServerWriter;
using grpc::Status;

void SendChunks(const fs::path& path, ServerWriter<pb::Chunk>& writer, uint64_t offset = 0) {
  const File file = File::Open(path);
  lseek(file.descriptor(), static_cast<off_t>(offset), SEEK_SET);
  pb::Chunk chunk;
  rpc::SendFile(file, [&](std::string_view bytes) {
    chunk.set_data(bytes.data(), bytes.size());
    rpc::WriteToStream(writer, chunk);
  });
}

pb::AttemptReport ReadPagedReport(const Context& context, grpc::ServerReader<pb::Chunk>& reader) {
  std::string bytes;
  for (pb::Chunk page; reader.Read(&page);) {
    bytes += page.data();
    if (bytes.size() > kMaxMessageSize)
      throw Error(ErrorKind::kBadInput,
                  "the attempt report has at least {} bytes, which exceeds the limit of {}",
                  bytes.size(), kMaxMessageSize);
  }
  if (context.IsCancelled())
    throw Error(ErrorKind::kCancelled, "the stream of the attempt report was cancelled");
  pb::AttemptReport report;
  if (!report.ParseFromString(bytes))
    throw Error(ErrorKind::kBadInput, "cannot parse {} bytes as an attempt report", bytes.size());
  return report;
}

// Reads for a worker that cannot access the job's input. No path in `read` is trusted.
std::string ServeRelayedRead(const pb::JobPlan& plan, const pb::StorageRequest::Read& read) {
  const uint32_t index = read.file().index();
  LocalFileSystem files;
  if (IsCheckpointPath(plan, read.file().path())) {
    return ServeRead(files, FromProto(read.file()), read.offset(), read.length());
  }
  if (index >= static_cast<uint32_t>(plan.files_size()) || read.length() > kMaxServedRead) {
    throw Error(ErrorKind::kBadInput,
                "a read of {} bytes from file index {} is outside the job's input; expected an "
                "index below {} and at most {} bytes",
                read.length(), index, plan.files_size(), kMaxServedRead);
  }
  return ServeRead(files, GetPinnedInput(plan, plan.files(index)), read.offset(), read.length());
}

// Returns the longest-running attempts, and the latest attempts that failed or were lost.
pb::JobDetail SelectRunningAndFailedAttempts(const pb::JobDetail& full_detail) {
  constexpr int kMaxRunning = 1000;
  constexpr size_t kMaxFailed = 100;
  pb::JobDetail detail;
  std::vector<const pb::AttemptStatus*> failed;
  for (const pb::AttemptStatus& attempt : full_detail.attempts()) {
    const pb::AttemptStatus::Outcome outcome = attempt.outcome();
    if (outcome == pb::AttemptStatus::RUNNING && detail.attempts_size() < kMaxRunning)
      *detail.add_attempts() = attempt;
    if (outcome == pb::AttemptStatus::FAILED || outcome == pb::AttemptStatus::LOST)
      failed.push_back(&attempt);
  }
  for (const auto* attempt : std::span(failed).last(std::min(failed.size(), kMaxFailed)))
    *detail.add_attempts() = *attempt;
  *detail.mutable_hosts() = full_detail.hosts();
  *detail.mutable_partition_bytes() = full_detail.partition_bytes();
  if (full_detail.has_largest_group())
    *detail.mutable_largest_group() = full_detail.largest_group();
  return detail;
}

// Returns whether the shuffle service at `address` responds to an empty request.
bool ProbeShuffleService(const std::string& address, const rpc::Credentials& credentials) {
  const rpc::Channel channel("worker", address, credentials);
  rpc::Call call(channel, {}, 3s);
  const auto reader = pb::Shuffle::Stub(channel.grpc).Fetch(call.context(), {});
  for (pb::FetchChunk chunk; reader->Read(&chunk);) {
  }
  return reader->Finish().ok();
}

class Service final : public pb::Coordinator::Service {
 public:
  Service(Cluster& cluster, const rpc::Credentials& credentials)
      : cluster_(cluster), credentials_(credentials) {}

  Status Upload(Context* context, const pb::UploadChunk* chunk, pb::Empty* /*reply*/) override {
    return Handle(context, [&] { cluster_.AddUploadChunk(*chunk); });
  }

  Status KeepUploads(Context* context, const pb::BlobList* uploads, pb::Empty* /*reply*/) override {
    return Handle(context, [&] {
      for (const std::string& digest : uploads->digests()) cluster_.TouchUpload(digest);
    });
  }

  Status Submit(Context* context, const pb::JobSpec* spec, pb::JobStatus* reply) override {
    return Handle(context, [&] {
      *reply = cluster_.Submit(*spec);
      RunTestHook("submit-reply");
    });
  }

  Status GetStatus(Context* context, const pb::StatusRequest* request,
                   pb::JobStatus* reply) override {
    return Handle(context, [&] {
      const bool must_free_descriptor = request->long_poll_ms() > 0 && rpc::IsNearDescriptorLimit();
      const bool may_block = !must_free_descriptor && long_polls_.try_acquire();
      const absl::Cleanup release = [&] {
        if (may_block) long_polls_.release();
      };
      *reply =
          cluster_.jobs.GetJobStatus(request->id(), Time(may_block ? request->long_poll_ms() : 0));
      if (must_free_descriptor && !HasEnded(*reply)) {
        throw Error(
            ErrorKind::kUnavailable,
            "the coordinator has too few file descriptors for its clients; raise its `ulimit -n`");
      }
    });
  }

  Status Cancel(Context* context, const pb::JobRef* job, pb::JobStatus* reply) override {
    return Handle(context, [&] { *reply = cluster_.jobs.Cancel(job->id()); });
  }

  Status ListJobs(Context* context, const pb::JobListRequest* request,
                  pb::JobList* reply) override {
    return Handle(context, [&] { *reply = cluster_.jobs.ListJobs(*request); });
  }

  Status ListWorkers(Context* context, const pb::Empty* /*request*/,
                     pb::WorkerList* reply) override {
    return Handle(context, [&] { *reply = cluster_.dispatcher.ListWorkers(); });
  }

  Status ListAttempts(Context* context, const pb::JobRef* job, pb::JobDetail* reply) override {
    return Handle(context, [&] {
      *reply = SelectRunningAndFailedAttempts(cluster_.jobs.GetJobDetail(job->id()));
    });
  }

  Status Drain(Context* context, const pb::DrainRequest* request, pb::Empty* /*reply*/) override {
    return Handle(context, [&] { cluster_.dispatcher.DrainWorker(request->worker()); });
  }

  Status ReadLogs(Context* context, const pb::LogsRequest* request,
                  ServerWriter<pb::AttemptRecord>* writer) override {
    return Handle(context, [&] {
      cluster_.jobs.ReadLogs(*request,
                             [&](const auto& record) { rpc::WriteToStream(*writer, record); });
    });
  }

  Status ReadOutput(Context* context, const pb::OutputRequest* job,
                    ServerWriter<pb::Chunk>* writer) override {
    return Handle(context, [&] {
      const fs::path directory = cluster_.GetSpooledOutputPath(job->id());
      const auto in_use = cluster_.garbage_collector.PinEntry(directory);
      if (!fs::exists(directory)) {
        throw Error(ErrorKind::kNotFound, "the coordinator no longer keeps the output of {}",
                    job->id());
      }
      uint64_t offset = job->offset();
      for (const std::string& name : ListResultFiles(directory)) {
        const uint64_t skipped = std::min<uint64_t>(offset, fs::file_size(directory / name));
        offset -= skipped;
        SendChunks(directory / name, *writer, skipped);
        CheckWriteBack(File::Open(directory / name));
      }
    });
  }

  Status ReleaseOutput(Context* context, const pb::JobRef* job, pb::Empty* /*reply*/) override {
    return Handle(context, [&] { RemoveTree(cluster_.GetSpooledOutputPath(job->id())); });
  }

  Status Join(Context* context, const pb::JoinRequest* request,
              ServerWriter<pb::Command>* writer) override {
    return Handle(context, [&] {
      const auto session = cluster_.dispatcher.RegisterWorker(*request);
      const absl::Cleanup disconnect = [&] { cluster_.dispatcher.Disconnect(*session); };
      // The timeout only bounds how late a closed connection is detected: commands are sent
      // immediately.
      while (!context->IsCancelled()) {
        for (const pb::Command& command : cluster_.sessions.WaitForCommands(*session, 100ms)) {
          rpc::WriteToStream(*writer, command);
        }
      }
    });
  }

  Status Beat(Context* context, const pb::Heartbeat* heartbeat, pb::Empty* /*reply*/) override {
    return Handle(context, [&] { cluster_.dispatcher.HandleHeartbeat(*heartbeat); });
  }

  Status Report(Context* context, const pb::AttemptReport* report, pb::Empty* /*reply*/) override {
    return Handle(context, [&] { HandleReport(*report); });
  }

  Status ReportInPages(Context* context, grpc::ServerReader<pb::Chunk>* reader,
                       pb::Empty* /*reply*/) override {
    return Handle(context, [&] { HandleReport(ReadPagedReport(*context, *reader)); });
  }

  Status ReadTask(Context* context, const pb::AttemptRef* attempt,
                  ServerWriter<pb::Chunk>* writer) override {
    return Handle(context, [&] {
      const auto task = cluster_.dispatcher.GetLargeTask(attempt->session(), attempt->attempt());
      const std::string bytes = task->SerializeAsString();
      pb::Chunk page;
      for (size_t page_offset = 0; page_offset < bytes.size(); page_offset += rpc::kPageSize) {
        page.set_data(bytes.substr(page_offset, rpc::kPageSize));
        rpc::WriteToStream(*writer, page);
      }
    });
  }

  Status LocateMapOutputs(Context* context, const pb::LocateRequest* request,
                          pb::MapOutputLocations* reply) override {
    return Handle(context, [&] { *reply = cluster_.dispatcher.LocateMapOutputs(*request); });
  }

  Status Download(Context* context, const pb::Blob* blob,
                  ServerWriter<pb::Chunk>* writer) override {
    return Handle(context,
                  [&] { SendChunks(cluster_.uploads.GetBlobPath(blob->digest()), *writer); });
  }

  Status Relay(Context* context, const pb::RelayRequest* request, pb::Chunk* reply) override {
    return Handle(context, [&] {
      const auto job = cluster_.dispatcher.GetAttemptJob(request->session(), request->attempt());
      const pb::StorageRequest& storage_request = request->request();
      RunTestHook("relay", storage_request.has_read() ? "read" : "write");
      if (storage_request.has_read())
        return reply->set_data(ServeRelayedRead(job->plan, storage_request.read()));
      job->committer.Write(job->plan, request->attempt(), storage_request.write());
    });
  }

  Status BeginUpload(Context* context, const pb::UploadRequest* request,
                     pb::UploadReply* reply) override {
    return Handle(context, [&] { *reply = cluster_.dispatcher.BeginUpload(*request); });
  }

 private:
  void HandleReport(pb::AttemptReport report) {
    VerifyReportedFiles(cluster_.dispatcher, report);
    cluster_.dispatcher.HandleReport(report, [this](const std::string& address) {
      return ProbeShuffleService(address, credentials_);
    });
    if (report.has_result()) RunTestHook("report-reply");
  }

  Status Handle(Context* context, const std::function<void()>& work) const {
    return rpc::HandleRpc(*context, credentials_, work);
  }

  Cluster& cluster_;
  rpc::Credentials credentials_;
  // Each blocked GetStatus call occupies a thread. Further clients get an immediate reply, and
  // poll.
  std::counting_semaphore<> long_polls_{8};
};

}  // namespace

std::unique_ptr<rpc::Server> StartCoordinatorServer(const std::string& address, Cluster& cluster,
                                                    const rpc::Credentials& credentials) {
  return std::make_unique<rpc::Server>(address, credentials,
                                       std::make_unique<Service>(cluster, credentials));
}

}  // namespace faro::coordinator
