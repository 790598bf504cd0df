#include "worker/shuffle/client.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>
#include <atomic>

#include "common/base/wait.h"
#include "common/rpc/channel.h"
#include "proto/services.grpc.pb.h"

namespace faro::worker {
namespace {

// Bounds a worker's sockets, however large the cluster.
constexpr size_t kMaxIdleChannels = 64;
constexpr int kTicksPerStall = 10;

}  // namespace

struct ShuffleClient::Stream {
  rpc::Call call;
  std::atomic<int> idle_ticks = 0;
  std::atomic<bool> is_consuming = false;  // Time spent in the consumer does not count as a stall.
};

ShuffleClient::ShuffleClient(rpc::Credentials credentials, std::chrono::milliseconds stall_timeout)
    : credentials_(std::move(credentials)),
      stall_timeout_(stall_timeout),
      watchdog_([this](const std::stop_token& stop) { CancelStalledStreams(stop); }) {}

void ShuffleClient::Fetch(const std::string& address, const pb::FetchRequest& request,
                          const std::function<void(const pb::FetchChunk&)>& consume_chunk,
                          const std::stop_token& stop) {
  const std::shared_ptr<rpc::Channel> channel = GetChannel(address);
  Stream stream{.call = rpc::Call(*channel, stop)};
  {
    const std::lock_guard lock(mutex_);
    streams_.insert(&stream);
  }
  const absl::Cleanup unregister_stream = [&] {
    const std::lock_guard lock(mutex_);
    streams_.erase(&stream);
  };
  const auto handle_chunk = [&](const pb::FetchChunk& chunk) {
    stream.is_consuming = true;
    consume_chunk(chunk);
    stream.idle_ticks = 0;
    stream.is_consuming = false;
  };

  try {
    const auto reader = pb::Shuffle::Stub(channel->grpc).Fetch(stream.call.context(), request);
    stream.call.ReadAll<pb::FetchChunk>(*reader, handle_chunk);
  } catch (const Error& error) {
    if (stream.is_consuming || error.kind() == ErrorKind::kCancelled) throw;
    if (stream.idle_ticks > kTicksPerStall) {
      throw Error(ErrorKind::kUnavailable, "{} sent nothing for {} ms", channel->peer,
                  stall_timeout_.count());
    }
    throw Error(ErrorKind::kUnavailable, "{}", error.what());
  }
}

void ShuffleClient::CancelStalledStreams(const std::stop_token& stop) {
  const auto tick = std::max(stall_timeout_ / kTicksPerStall, std::chrono::milliseconds(1));
  while (SleepUnlessStopped(tick, stop)) {
    const std::lock_guard lock(mutex_);
    for (Stream* stream : streams_) {
      if (!stream->is_consuming && ++stream->idle_ticks > kTicksPerStall)
        stream->call.context()->TryCancel();
    }
  }
}

std::shared_ptr<rpc::Channel> ShuffleClient::GetChannel(const std::string& address) {
  const std::lock_guard lock(mutex_);
  auto& [last_use, channel] = channels_[address];
  last_use = ++call_count_;
  if (!channel || channel->HasFailed())
    channel = std::make_shared<rpc::Channel>("worker", address, credentials_);
  if (channels_.size() > kMaxIdleChannels) {
    channels_.erase(std::ranges::min_element(channels_, {},
                                             [](const auto& entry) { return entry.second.first; }));
  }
  return channel;
}

}  // namespace faro::worker
