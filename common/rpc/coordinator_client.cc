#include "common/rpc/coordinator_client.h"

#include <mutex>
#include <thread>

#include "common/base/bytes.h"
#include "common/base/retry.h"
#include "common/rpc/channel.h"
#include "common/rpc/wire.h"
#include "proto/services.grpc.pb.h"

namespace faro::rpc {
namespace {

using namespace std::chrono_literals;
using Stub = pb::Coordinator::Stub;

constexpr auto kRetryTimeout = 5s;
constexpr auto kCallTimeout = 30s;
// For calls that wait on a file system: listing inputs, or removing a job's files.
constexpr auto kSlowCallTimeout = 10min;

pb::JobRef MakeJobRef(const std::string& job) {
  pb::JobRef ref;
  ref.set_id(job);
  return ref;
}

}  // namespace

struct CoordinatorClient::Connection {
  Channel channel;
  Stub stub{channel.grpc};
};

// Owns the connection that new calls use.
class CoordinatorClient::Connector {
 public:
  Connector(std::string address, Credentials credentials)
      : address_(std::move(address)), credentials_(std::move(credentials)) {}

  std::shared_ptr<Connection> GetConnection() {
    const std::lock_guard lock(mutex_);
    if (!current_)
      current_ = std::make_shared<Connection>(Channel("coordinator", address_, credentials_));
    return current_;
  }

  // The old connection closes once its last call has ended.
  void ResetConnection() {
    const std::lock_guard lock(mutex_);
    current_.reset();
  }

 private:
  std::string address_;
  Credentials credentials_;
  std::mutex mutex_;
  std::shared_ptr<Connection> current_;
};

CoordinatorClient::CoordinatorClient(const std::string& address, const Credentials& credentials)
    : connector_(std::make_shared<Connector>(address, credentials)) {}

CoordinatorClient CoordinatorClient::WithStopToken(std::stop_token stop) const {
  CoordinatorClient client = *this;
  client.stop_ = std::move(stop);
  return client;
}

void CoordinatorClient::CallWithRetry(const std::function<void(Connection&)>& call,
                                      const std::function<bool()>& should_retry) const {
  const auto on_failure = [&](const Error& /*error*/) {
    connector_->ResetConnection();  // An overloaded coordinator needs the descriptor released.
    return should_retry();
  };
  RetryWithBackoff({.timeout = kRetryTimeout, .should_retry = on_failure}, stop_,
                   [&] { call(*connector_->GetConnection()); });
}

template <class Reply, class Method, class Request>
Reply CoordinatorClient::CallUnary(Method method, const Request& request,
                                   std::chrono::milliseconds timeout) const {
  Reply reply;
  CallWithRetry(
      [&](Connection& connection) {
        Call call(connection.channel, stop_, timeout);
        call.Check((connection.stub.*method)(call.context(), request, &reply));
      },
      [] { return true; });
  return reply;
}

template <class Message, class Method, class Request>
void CoordinatorClient::CallStreaming(Method method, const Request& request,
                                      const std::function<void(const Message&)>& consume) const {
  bool has_received_message = false;
  CallWithRetry(
      [&](Connection& connection) {
        Call call(connection.channel, stop_);
        call.ReadAll<Message>(*(connection.stub.*method)(call.context(), request),
                              [&](const Message& message) {
                                has_received_message = true;
                                consume(message);
                              });
      },
      [&] { return !has_received_message; });
}

void CoordinatorClient::Upload(const pb::UploadChunk& chunk) const {
  CallUnary<pb::Empty>(&Stub::Upload, chunk, kSlowCallTimeout);
}

void CoordinatorClient::KeepUploads(const pb::BlobList& uploads) const {
  CallUnary<pb::Empty>(&Stub::KeepUploads, uploads, kCallTimeout);
}

pb::JobStatus CoordinatorClient::Submit(const pb::JobSpec& spec) const {
  return CallUnary<pb::JobStatus>(&Stub::Submit, spec, kSlowCallTimeout);
}

pb::JobStatus CoordinatorClient::GetStatus(const std::string& job,
                                           std::chrono::milliseconds long_poll_timeout) const {
  pb::StatusRequest request;
  request.set_id(job);
  request.set_long_poll_ms(long_poll_timeout.count());
  const auto deadline = std::chrono::steady_clock::now() + long_poll_timeout;
  auto status =
      CallUnary<pb::JobStatus>(&Stub::GetStatus, request, long_poll_timeout + kCallTimeout);
  // A coordinator with many waiting clients replies at once.
  if (status.state() <= pb::JobStatus::RUNNING) std::this_thread::sleep_until(deadline);
  return status;
}

pb::JobStatus CoordinatorClient::Cancel(const std::string& job) const {
  return CallUnary<pb::JobStatus>(&Stub::Cancel, MakeJobRef(job), kSlowCallTimeout);
}

pb::JobList CoordinatorClient::ListJobs() const {
  pb::JobListRequest request;
  request.set_page_bytes(kMiB);
  for (pb::JobList all_jobs;;) {
    const auto page = CallUnary<pb::JobList>(&Stub::ListJobs, request, kCallTimeout);
    all_jobs.mutable_jobs()->MergeFrom(page.jobs());
    if (!page.has_more()) return all_jobs;
    request.set_after_unix_ms(all_jobs.jobs().rbegin()->submitted_unix_ms());
    request.set_after_id(all_jobs.jobs().rbegin()->id());
  }
}

pb::WorkerList CoordinatorClient::ListWorkers() const {
  return CallUnary<pb::WorkerList>(&Stub::ListWorkers, pb::Empty(), kCallTimeout);
}

pb::JobDetail CoordinatorClient::ListAttempts(const std::string& job) const {
  return CallUnary<pb::JobDetail>(&Stub::ListAttempts, MakeJobRef(job), kCallTimeout);
}

void CoordinatorClient::Drain(const std::string& worker) const {
  pb::DrainRequest request;
  request.set_worker(worker);
  CallUnary<pb::Empty>(&Stub::Drain, request, kCallTimeout);
}

void CoordinatorClient::ReadLogs(
    const pb::LogsRequest& request,
    const std::function<void(const pb::AttemptRecord&)>& consume) const {
  CallStreaming(&Stub::ReadLogs, request, consume);
}

void CoordinatorClient::ReadOutput(const std::string& job, uint64_t offset,
                                   const ByteConsumer& consume) const {
  pb::OutputRequest request;
  request.set_id(job);
  request.set_offset(offset);
  CallStreaming<pb::Chunk>(&Stub::ReadOutput, request,
                           [&](const auto& chunk) { consume(chunk.data()); });
}

void CoordinatorClient::ReleaseOutput(const std::string& job) const {
  CallUnary<pb::Empty>(&Stub::ReleaseOutput, MakeJobRef(job), kSlowCallTimeout);
}

void CoordinatorClient::Join(const pb::JoinRequest& request,
                             const std::function<void(const pb::Command&)>& on_command) const {
  CallStreaming(&Stub::Join, request, on_command);
}

void CoordinatorClient::SendHeartbeat(const pb::Heartbeat& heartbeat) const {
  CallUnary<pb::Empty>(&Stub::Beat, heartbeat, kRetryTimeout);
}

void CoordinatorClient::Report(const pb::AttemptReport& report) const {
  if (report.ByteSizeLong() <= kPageSize) {
    // The coordinator may read the attempt's files to verify them.
    const bool has_files = !report.result().files().empty() || report.result().has_checkpoint();
    CallUnary<pb::Empty>(&Stub::Report, report, has_files ? kSlowCallTimeout : kCallTimeout);
    return;
  }
  const std::string bytes = report.SerializeAsString();
  CallWithRetry(
      [&](Connection& connection) {
        Call call(connection.channel, stop_, kSlowCallTimeout);
        pb::Empty reply;
        const auto writer = connection.stub.ReportInPages(call.context(), &reply);
        pb::Chunk page;
        for (size_t offset = 0; offset < bytes.size(); offset += kPageSize) {
          page.set_data(bytes.substr(offset, kPageSize));
          if (!writer->Write(page)) break;
        }
        writer->WritesDone();
        call.Check(writer->Finish());
      },
      [] { return true; });
}

pb::Task CoordinatorClient::ReadTask(const pb::AttemptRef& attempt) const {
  std::string bytes;
  CallStreaming<pb::Chunk>(&Stub::ReadTask, attempt,
                           [&](const auto& page) { bytes += page.data(); });
  pb::Task task;
  if (!task.ParseFromString(bytes))
    throw Error(ErrorKind::kInternal,
                "cannot parse the {} bytes received for the task of attempt {}", bytes.size(),
                attempt.attempt());
  return task;
}

pb::MapOutputLocations CoordinatorClient::LocateMapOutputs(const pb::LocateRequest& request) const {
  return CallUnary<pb::MapOutputLocations>(&Stub::LocateMapOutputs, request, kCallTimeout);
}

void CoordinatorClient::Download(const std::string& digest, const ByteConsumer& consume) const {
  pb::Blob blob;
  blob.set_digest(digest);
  CallStreaming<pb::Chunk>(&Stub::Download, blob,
                           [&](const auto& chunk) { consume(chunk.data()); });
}

std::string CoordinatorClient::Relay(const pb::RelayRequest& request) const {
  return std::move(*CallUnary<pb::Chunk>(&Stub::Relay, request, kSlowCallTimeout).mutable_data());
}

pb::UploadReply CoordinatorClient::BeginUpload(const pb::UploadRequest& request) const {
  return CallUnary<pb::UploadReply>(&Stub::BeginUpload, request, kSlowCallTimeout);
}

}  // namespace faro::rpc
