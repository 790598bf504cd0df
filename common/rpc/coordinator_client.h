#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <stop_token>

#include "common/rpc/blob_store.h"
#include "common/rpc/credentials.h"
#include "proto/cluster.pb.h"

namespace faro::rpc {

// A thread-safe client for the Coordinator service of services.proto. Each call throws the Error
// that the coordinator's handler threw. While the coordinator is unreachable, a call is retried for
// a few seconds, unless its stream has already delivered a message; then it throws kUnavailable.
class CoordinatorClient {
 public:
  CoordinatorClient(const std::string& address, const Credentials& credentials);

  // Returns a client that shares this connection, and whose calls are cancelled by `stop`.
  CoordinatorClient WithStopToken(std::stop_token stop) const;

  void Upload(const pb::UploadChunk& chunk) const;
  void KeepUploads(const pb::BlobList& uploads) const;
  pb::JobStatus Submit(const pb::JobSpec& spec) const;
  pb::JobStatus GetStatus(const std::string& job,
                          std::chrono::milliseconds long_poll_timeout = {}) const;
  pb::JobStatus Cancel(const std::string& job) const;
  pb::JobList ListJobs() const;
  pb::WorkerList ListWorkers() const;
  pb::JobDetail ListAttempts(const std::string& job) const;
  void Drain(const std::string& worker) const;
  void ReadLogs(const pb::LogsRequest& request,
                const std::function<void(const pb::AttemptRecord&)>& consume) const;
  void ReadOutput(const std::string& job, uint64_t offset, const ByteConsumer& consume) const;
  // Removes the output that was retained for ReadOutput.
  void ReleaseOutput(const std::string& job) const;

  // Returns when the coordinator ends the session.
  void Join(const pb::JoinRequest& request,
            const std::function<void(const pb::Command&)>& on_command) const;
  void SendHeartbeat(const pb::Heartbeat& heartbeat) const;
  // `report` may have any size: a large one is sent in pages.
  void Report(const pb::AttemptReport& report) const;
  pb::Task ReadTask(const pb::AttemptRef& attempt) const;
  pb::MapOutputLocations LocateMapOutputs(const pb::LocateRequest& request) const;
  void Download(const std::string& digest, const ByteConsumer& consume) const;
  std::string Relay(const pb::RelayRequest& request) const;
  pb::UploadReply BeginUpload(const pb::UploadRequest& request) const;

 private:
  struct Connection;
  class Connector;

  void CallWithRetry(const std::function<void(Connection&)>& call,
                     const std::function<bool()>& should_retry) const;
  template <class Reply, class Method, class Request>
  Reply CallUnary(Method method, const Request& request, std::chrono::milliseconds timeout) const;
  template <class Message, class Method, class Request>
  void CallStreaming(Method method, const Request& request,
                     const std::function<void(const Message&)>& consume) const;

  std::shared_ptr<Connector> connector_;
  std::stop_token stop_;
};

}  // namespace faro::rpc
