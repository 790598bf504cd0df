#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <stop_token>
#include <thread>

#include "common/rpc/credentials.h"
#include "proto/cluster.pb.h"

namespace faro::rpc {
struct Channel;
}

namespace faro::worker {

// Calls workers' Shuffle services. Thread-safe.
class ShuffleClient {
 public:
  // A fetch is cancelled if the worker sends nothing for `stall_timeout`.
  ShuffleClient(rpc::Credentials credentials, std::chrono::milliseconds stall_timeout);

  // Throws kUnavailable if the stream stalls or breaks, whatever the cause.
  void Fetch(const std::string& address, const pb::FetchRequest& request,
             const std::function<void(const pb::FetchChunk&)>& consume_chunk,
             const std::stop_token& stop);

  std::chrono::milliseconds stall_timeout() const { return stall_timeout_; }

 private:
  struct Stream;

  std::shared_ptr<rpc::Channel> GetChannel(const std::string& address);
  // Keepalive pings would not detect a server that is blocked on disk I/O.
  void CancelStalledStreams(const std::stop_token& stop);

  rpc::Credentials credentials_;
  std::chrono::milliseconds stall_timeout_;
  std::mutex mutex_;
  // The channels by address, each with the number of the call that last used it.
  std::map<std::string, std::pair<uint64_t, std::shared_ptr<rpc::Channel>>> channels_;
  uint64_t call_count_ = 0;
  std::set<Stream*> streams_;
  std::jthread watchdog_;
};

}  // namespace faro::worker
