#include "worker/shuffle/fetcher.h"

#include <algorithm>
#include <deque>
#include <random>

#include "common/base/hook.h"
#include "common/base/machine.h"
#include "common/base/retry.h"
#include "common/ipc/proto_conversions.h"

namespace faro::worker {
namespace {

constexpr const char* kFileName = "fetched";

}  // namespace

Fetcher::Fetcher(ShuffleContext& shuffle, const pb::Assignment& assignment,
                 const fs::path& directory, std::function<void()> on_progress)
    : shuffle_(shuffle),
      assignment_(assignment),
      on_progress_(std::move(on_progress)),
      file_(File::Create(directory / kFileName, 0600)) {}

void Fetcher::FetchAll(const rpc::AttemptClient& coordinator, pb::Task& task) {
  coordinator_ = &coordinator;
  // A restarted coordinator may have lost the last few commits of its predecessor.
  selected_attempts_.assign(assignment_.run_sources(), 0);
  missing_count_ = selected_attempts_.size();
  std::minstd_rand rng(assignment_.attempt());
  for (uint64_t cursor = 0; missing_count_ > 0;) {
    RunTestHook("fetch", std::to_string(task.index()));
    pb::MapOutputLocations locations = coordinator_->LocateMapOutputs(cursor);
    cursor = locations.cursor();
    // The order is random per attempt, so that the reducers do not all call the same worker at
    // once.
    auto& sources = *locations.mutable_sources();
    std::shuffle(sources.pointer_begin(), sources.pointer_end(), rng);
    for (const pb::MapOutputLocations::Source& source : sources) {
      PendingOutputs pending = FindPendingOutputs(source);
      if (source.worker() == shuffle_.worker) {
        ReadLocalOutputs(pending);
      } else {
        FetchRemoteOutputs(pending);
      }
    }
  }
  // Closing a duplicate descriptor reports the deferred write errors of a network file system, and
  // leaves `file_` open.
  File::Duplicate(file_.descriptor(), file_.name()).Close();
  task.clear_runs();
  for (uint32_t map = 0; map < selected_attempts_.size(); ++map) {
    const LocalOutput& local_output = local_outputs_.at(selected_attempts_[map]);
    for (const RunExtent& run : local_output.runs) {
      pb::Run& entry = *task.add_runs() =
          ToProto(Run{local_output.file, run, selected_attempts_[map]});
      entry.set_producer(map);
    }
  }
}

Fetcher::PendingOutputs Fetcher::FindPendingOutputs(const pb::MapOutputLocations::Source& source) {
  PendingOutputs pending{source};
  for (int i = 0; i < source.maps_size(); ++i) {
    const uint32_t map = source.maps(i);
    const uint64_t attempt = source.map_attempts(i);
    if (selected_attempts_.at(map) != 0) continue;
    if (local_outputs_.contains(attempt)) {
      SelectOutput(map, attempt);
    } else {
      pending.maps[attempt] = map;
    }
  }
  return pending;
}

void Fetcher::SelectOutput(uint32_t map, uint64_t map_attempt) {
  selected_attempts_[map] = map_attempt;
  --missing_count_;
}

void Fetcher::ReadLocalOutputs(const PendingOutputs& pending) {
  for (const auto& [attempt, map] : pending.maps) {
    try {
      const StoredOutput stored = shuffle_.store.OpenOnDisk(assignment_.job(), attempt);
      const std::vector<RunExtent> runs = stored.ReadRunExtents(assignment_.task().index());
      local_outputs_[attempt] = {stored.path(), {runs.begin(), runs.end()}};
    } catch (const Error& error) {
      ReportFailure({pending.source, {{attempt, map}}}, false,
                    fmt::format("on {}: {}", GetHostName(), error.what()));
      continue;
    }
    SelectOutput(map, attempt);
    on_progress_();
  }
}

void Fetcher::FetchRemoteOutputs(PendingOutputs& pending) {
  // A broken stream is retried for as long as each try fetches some output, and once if it does
  // not.
  size_t previous_pending_count = 0;
  std::chrono::steady_clock::time_point start;
  bool has_retried_without_progress = false;
  const auto should_retry = [&](const Error& /*error*/) {
    if (pending.maps.size() < previous_pending_count) return true;
    const bool stalled = std::chrono::steady_clock::now() - start >= shuffle_.peers.stall_timeout();
    return !stalled && !std::exchange(has_retried_without_progress, true);
  };
  try {
    RetryWithBackoff(
        {.initial_backoff = std::chrono::milliseconds(150), .should_retry = should_retry},
        coordinator_->stop(), [&] {
          previous_pending_count = pending.maps.size();
          start = std::chrono::steady_clock::now();
          if (!pending.maps.empty()) FetchOnce(pending);
        });
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kUnavailable) throw;
    ReportFailure(pending, true, error.what());
  }
}

void Fetcher::FetchOnce(PendingOutputs& pending) {
  pb::FetchRequest request;
  request.set_job(assignment_.job());
  request.set_partition(assignment_.task().index());
  for (const auto& [attempt, map] : pending.maps) request.add_map_attempts(attempt);
  std::ranges::sort(*request.mutable_map_attempts());
  const std::string& address = pending.source.address();

  RunTestHook("fetch-from", address);

  std::deque<InFlightOutput> in_flight_outputs;
  uint64_t next_run_offset = size_;
  const auto consume_chunk = [&](const pb::FetchChunk& chunk) {
    for (const pb::FetchedOutput& output : chunk.outputs()) {
      const uint64_t attempt = output.map_attempt();
      if (!output.error().empty()) {
        ReportFailure({pending.source, {{attempt, pending.maps.at(attempt)}}}, false,
                      output.error());
        pending.maps.erase(attempt);
        continue;
      }
      InFlightOutput& in_flight_output =
          in_flight_outputs.emplace_back(InFlightOutput{attempt, {kFileName}});
      for (const pb::Run& run : output.runs()) {
        RunExtent& extent = in_flight_output.local_output.runs.emplace_back(FromProto(run).extent);
        extent.offset = std::exchange(next_run_offset, next_run_offset + run.length());
      }
      in_flight_output.end = next_run_offset;
    }
    file_.Write(chunk.data());
    on_progress_();
    size_ += chunk.data().size();
    for (; !in_flight_outputs.empty() && in_flight_outputs.front().end <= size_;
         in_flight_outputs.pop_front()) {
      const uint64_t attempt = in_flight_outputs.front().map_attempt;
      local_outputs_[attempt] = std::move(in_flight_outputs.front().local_output);
      SelectOutput(pending.maps.at(attempt), attempt);
      pending.maps.erase(attempt);
    }
  };
  shuffle_.peers.Fetch(address, request, consume_chunk, coordinator_->stop());
  if (!pending.maps.empty()) {
    throw Error(ErrorKind::kUnavailable,
                "the response of the worker at {} lacks {} of the requested map outputs", address,
                pending.maps.size());
  }
}

void Fetcher::ReportFailure(const PendingOutputs& outputs, bool unreachable,
                            const std::string& cause) const {
  pb::AttemptReport report;
  pb::FetchFailure& failure = *report.mutable_fetch_failure();
  for (const auto& [attempt, map] : outputs.maps) {
    pb::MapOutputLocation& location = *failure.add_outputs();
    location.set_map(map);
    location.set_map_attempt(attempt);
    location.set_worker(outputs.source.worker());
    location.set_address(outputs.source.address());
  }
  failure.set_unreachable(unreachable);
  failure.set_message(cause);
  coordinator_->Report(std::move(report));
}

}  // namespace faro::worker
