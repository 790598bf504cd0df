#include "common/rpc/attempt_client.h"

#include "common/base/retry.h"

namespace faro::rpc {

void AttemptClient::RunInOneSession(const std::function<void(const AttemptClient&)>& work) const {
  if (!pinned_session_.empty()) return work(*this);
  for (AttemptClient client = *this;;) {
    client.pinned_session_ = session_.WaitForNewSession(client.pinned_session_, stop_);
    try {
      return work(client);
    } catch (const Error& error) {
      // If the attempt has ended rather than the session, a command to stop it will follow.
      if (error.kind() != ErrorKind::kNotFound) throw;
    }
  }
}

void AttemptClient::CheckSession() const {
  if (!session_.IsCurrent(pinned_session_))
    throw Error(ErrorKind::kNotFound, "the worker's session with the coordinator has ended");
}

template <class Request>
void AttemptClient::SendRequest(Request& request, const std::function<void()>& call) const {
  request.set_attempt(attempt_);
  RunInOneSession([&](const AttemptClient& client) {
    request.set_session(client.pinned_session_);
    RetryWithBackoff({}, stop_, [&] {
      client.CheckSession();
      call();
    });
  });
}

void AttemptClient::Report(pb::AttemptReport report) const {
  SendRequest(report, [&] { coordinator_.Report(report); });
}

pb::Task AttemptClient::ReadTask() const {
  pb::AttemptRef request;
  pb::Task task;
  SendRequest(request, [&] { task = coordinator_.ReadTask(request); });
  return task;
}

pb::MapOutputLocations AttemptClient::LocateMapOutputs(uint64_t cursor) const {
  pb::LocateRequest request;
  request.set_by_worker(true);
  request.set_cursor(cursor);
  pb::MapOutputLocations locations;
  SendRequest(request, [&] { locations = coordinator_.LocateMapOutputs(request); });
  return locations;
}

std::string AttemptClient::Relay(const pb::StorageRequest& request) const {
  pb::RelayRequest relay;
  *relay.mutable_request() = request;
  std::string data;
  SendRequest(relay, [&] { data = coordinator_.Relay(relay); });
  return data;
}

pb::UploadReply AttemptClient::BeginUpload(const std::string& name) const {
  pb::UploadRequest request;
  request.set_name(name);
  pb::UploadReply upload;
  SendRequest(request, [&] { upload = coordinator_.BeginUpload(request); });
  return upload;
}

void AttemptClient::Download(const std::string& digest, const BlobStore& store) const {
  RetryWithBackoff({}, stop_, [&] {
    if (store.Add([&](const auto& write) { coordinator_.Download(digest, write); }) != digest) {
      throw Error(ErrorKind::kHost, "a downloaded file of the job does not match its digest {}",
                  digest);
    }
  });
}

}  // namespace faro::rpc
