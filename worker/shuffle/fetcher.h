#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include <functional>
#include <vector>

#include "common/rpc/attempt_client.h"
#include "engine/run_format.h"
#include "worker/shuffle/client.h"
#include "worker/shuffle/store.h"

namespace faro::worker {

// A worker's access to local and remote runs.
struct ShuffleContext {
  std::string worker;  // This worker's id.
  RunStore& store;
  ShuffleClient peers;
};

// Collects an attempt's runs as their producers finish. Remote runs are appended to one file in the
// attempt's directory, with one call per worker; local runs are read in place.
class Fetcher {
 public:
  // `on_progress` is called whenever the fetch makes progress.
  Fetcher(ShuffleContext& shuffle, const pb::Assignment& assignment, const fs::path& directory,
          std::function<void()> on_progress);

  // Waits until it has every producer's runs, then lists them in `task`, in input order.
  // `coordinator` must be bound to one session. It can be called again in the next session, and
  // then fetches only the runs that have been replaced or are still missing.
  void FetchAll(const rpc::AttemptClient& coordinator, pb::Task& task);

  uint64_t fetched_bytes() const { return size_; }

 private:
  // What is still to be fetched from one worker.
  struct PendingOutputs {
    const pb::MapOutputLocations::Source& source;
    absl::flat_hash_map<uint64_t, uint32_t> maps;  // The map index of each map attempt.
  };
  // Where a map attempt's runs are on this host.
  struct LocalOutput {
    std::string file;
    absl::InlinedVector<RunExtent, 1> runs;
  };
  // An output whose bytes are still being received.
  struct InFlightOutput {
    uint64_t map_attempt;
    LocalOutput local_output;
    uint64_t end;  // The end offset in `file_`.
  };

  // Selects the outputs of `source` that are already local, and returns the others that are needed.
  PendingOutputs FindPendingOutputs(const pb::MapOutputLocations::Source& source);
  void SelectOutput(uint32_t map, uint64_t map_attempt);
  void ReadLocalOutputs(const PendingOutputs& pending);
  void FetchRemoteOutputs(PendingOutputs& pending);
  // Removes from `pending` the outputs that arrive complete, or are reported as missing.
  void FetchOnce(PendingOutputs& pending);
  void ReportFailure(const PendingOutputs& outputs, bool unreachable,
                     const std::string& cause) const;

  ShuffleContext& shuffle_;
  const rpc::AttemptClient* coordinator_ = nullptr;  // Valid during FetchAll.
  const pb::Assignment& assignment_;
  std::function<void()> on_progress_;
  File file_;
  uint64_t size_ = 0;
  absl::flat_hash_map<uint64_t, LocalOutput> local_outputs_;  // Keyed by map attempt.
  std::vector<uint64_t>
      selected_attempts_;     // For each map, the attempt whose runs are used; 0 if none yet.
  size_t missing_count_ = 0;  // The number of zeros in `selected_attempts_`.
};

}  // namespace faro::worker
