#include "worker/shuffle/service.h"

#include <spdlog/spdlog.h>

#include "common/base/hook.h"
#include "common/base/ids.h"
#include "common/base/machine.h"
#include "common/ipc/proto_conversions.h"
#include "common/rpc/handler.h"
#include "proto/services.grpc.pb.h"

namespace faro::worker {
namespace {

constexpr size_t kChunkSize = 256 * kKiB;
constexpr int kOutputsPerChunk = 1000;

// Batches runs into chunks, so that a small run needs no message of its own. The blocks are sent as
// they are on disk: their checksums are verified where they are merged.
class ChunkStream {
 public:
  ChunkStream(RunStore& store, grpc::ServerWriter<pb::FetchChunk>& writer)
      : store_(store), writer_(writer) {}

  void Add(const std::string& job, uint64_t map_attempt, uint32_t partition) {
    if (chunk_.outputs_size() == kOutputsPerChunk) Flush();
    pb::FetchedOutput& output = *chunk_.add_outputs();
    output.set_map_attempt(map_attempt);
    std::shared_ptr<const StoredOutput> stored;
    std::vector<RunExtent> runs;
    try {
      stored = store_.OpenCached(job, map_attempt);
      runs = stored->ReadRunExtents(partition);
    } catch (const Error& error) {
      return output.set_error(fmt::format("on {}: {}", GetHostName(), error.what()));
    }
    for (const RunExtent& run : runs) *output.add_runs() = ToProto(Run{.extent = run});
    for (const RunExtent& run : runs) CopyRun(*stored, run);
  }

  void Flush() {
    chunk_.mutable_data()->resize(std::exchange(buffered_bytes_, 0));
    rpc::WriteToStream(writer_, chunk_);
    chunk_.clear_outputs();
    RunTestHook("serve-chunk");
  }

 private:
  void CopyRun(const StoredOutput& stored, const RunExtent& run) {
    std::string& data = *chunk_.mutable_data();
    for (uint64_t copied_bytes = 0; copied_bytes < run.length;) {
      if (buffered_bytes_ == kChunkSize) Flush();
      const size_t count = std::min(run.length - copied_bytes, kChunkSize - buffered_bytes_);
      if (data.size() < buffered_bytes_ + count) data.resize(buffered_bytes_ + count);
      try {
        stored.ReadAt(run.offset + copied_bytes, {&data[buffered_bytes_], count});
      } catch (const Error& error) {
        // The bytes that are sent instead fail the reader's checksum, and the reader reports this
        // output as corrupt.
        spdlog::warn("{}", error.what());
      }
      buffered_bytes_ += count;
      copied_bytes += count;
    }
  }

  RunStore& store_;
  grpc::ServerWriter<pb::FetchChunk>& writer_;
  pb::FetchChunk chunk_;
  size_t buffered_bytes_ = 0;
};

class Service final : public pb::Shuffle::Service {
 public:
  Service(RunStore& store, rpc::Credentials credentials)
      : store_(store), credentials_(std::move(credentials)) {}

  grpc::Status Fetch(grpc::ServerContext* context, const pb::FetchRequest* request,
                     grpc::ServerWriter<pb::FetchChunk>* writer) override {
    return rpc::HandleRpc(*context, credentials_, [&] {
      // The coordinator probes with an empty request, which must succeed.
      ChunkStream stream(store_, *writer);
      for (const uint64_t attempt : request->map_attempts()) {
        stream.Add(ValidateId(request->job()), attempt, request->partition());
      }
      stream.Flush();
    });
  }

 private:
  RunStore& store_;
  rpc::Credentials credentials_;
};

}  // namespace

std::unique_ptr<rpc::Server> ServeShuffle(const std::string& address, RunStore& store,
                                          const rpc::Credentials& credentials) {
  return std::make_unique<rpc::Server>(
      address, credentials, std::make_unique<Service>(store, credentials), /*is_serving=*/false);
}

}  // namespace faro::worker
