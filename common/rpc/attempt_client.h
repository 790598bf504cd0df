#pragma once

#include <string>

#include "common/rpc/coordinator_client.h"
#include "common/rpc/current_session.h"

namespace faro::rpc {

// The RPCs that one attempt makes to the coordinator. Each is retried until it gets a response,
// across sessions, and throws once the attempt is stopped. A worker stops the attempts that the
// coordinator no longer requires.
class AttemptClient {
 public:
  AttemptClient(const CoordinatorClient& coordinator, const CurrentSession& session,
                uint64_t attempt, std::stop_token stop)
      : coordinator_(coordinator.WithStopToken(stop)),
        session_(session),
        attempt_(attempt),
        stop_(std::move(stop)) {}

  // Calls `work` with a client that is pinned to one session, and whose calls throw kNotFound once
  // that session has ended. If `work` propagates that error, it is called again in the next
  // session.
  void RunInOneSession(const std::function<void(const AttemptClient&)>& work) const;
  // For a pinned client: throws kNotFound if its session has ended.
  void CheckSession() const;

  void Report(pb::AttemptReport report) const;
  pb::Task ReadTask() const;
  // `cursor` is valid only within one session.
  pb::MapOutputLocations LocateMapOutputs(uint64_t cursor) const;
  std::string Relay(const pb::StorageRequest& request) const;
  pb::UploadReply BeginUpload(const std::string& name) const;
  // Adds the upload with this digest to `store`.
  void Download(const std::string& digest, const BlobStore& store) const;

  const std::stop_token& stop() const { return stop_; }

 private:
  // Sets the attempt and the current session in `request` before each invocation of `call`.
  template <class Request>
  void SendRequest(Request& request, const std::function<void()>& call) const;

  CoordinatorClient coordinator_;
  const CurrentSession& session_;
  std::string pinned_session_;  // Empty unless the client is pinned to one session.
  uint64_t attempt_;
  std::stop_token stop_;
};

}  // namespace faro::rpc
