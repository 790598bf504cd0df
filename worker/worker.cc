#include "worker/worker.h"

#include <absl/cleanup/cleanup.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <algorithm>
#include <future>

#include "common/base/hook.h"
#include "common/base/ids.h"
#include "common/base/process.h"
#include "common/base/signals.h"
#include "common/base/wait.h"
#include "common/rpc/address.h"
#include "worker/session.h"
#include "worker/shuffle/service.h"

namespace faro::worker {
namespace {

using namespace std::chrono_literals;

// A coordinator that was started at the same time may not have created the token yet.
rpc::Credentials WaitForCredentials(const rpc::CredentialFiles& files) {
  for (int retry_count = 0; retry_count < 100 && !fs::exists(files.token); ++retry_count)
    SleepUnlessStopped(50ms, {});
  return files.LoadForServer();
}

std::string GetAdvertisedAddress(const Options& options, const std::string& bound) {
  const size_t colon = bound.rfind(':');
  std::string host = options.advertise.empty() ? bound.substr(0, colon) : options.advertise;
  if (host == "0.0.0.0" || host == "[::]") host = GetHostName();
  const bool is_bare_ipv6 = host.find(':') != std::string::npos && !host.starts_with('[');
  return (is_bare_ipv6 ? "[" + host + "]" : host) + bound.substr(colon);
}

// A job's default memory budget is derived from this value, and so stays below the limit.
uint64_t ComputeMemoryForTasks(const Options& options) {
  if (options.task_memory_limit == 0) return GetUsableMemory();
  return std::min(GetUsableMemory(), options.task_memory_limit * options.slots);
}

// Joins the coordinator, and rejoins whenever a session ends, until the worker must exit. After
// SIGTERM it does not wait for a coordinator to restart.
void RunSessions(Context& context, pb::JoinRequest request, std::atomic<bool>& draining,
                 const std::atomic<bool>& is_terminating,
                 const std::function<void()>& on_first_join, const std::stop_token& stop) {
  bool has_joined = false;
  bool has_warned = false;
  const auto on_welcome = [&] {
    spdlog::info("worker={} joined the coordinator, and serves its runs on {}",
                 context.shuffle.worker, request.address());
    has_warned = false;
    if (!std::exchange(has_joined, true)) on_first_join();
  };
  AttemptTable attempts(context);
  do {
    attempts.ListResumableAttempts(request);
    request.set_draining(draining);
    request.clear_map_outputs();
    for (const std::string& job : context.workspace.ListJobs()) {
      for (const uint64_t attempt : context.shuffle.store.ListAttempts(job))
        request.add_map_outputs(attempt);
    }
    try {
      return Session(context, attempts, draining).Run(request, on_welcome, stop);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kDenied || error.kind() == ErrorKind::kBadInput) throw;
      if (!stop.stop_requested() && !std::exchange(has_warned, true)) {
        spdlog::warn("worker={} will keep trying to join: {}", context.shuffle.worker,
                     error.what());
      }
    }
  } while (!is_terminating && SleepUnlessStopped(50ms, stop));
}

}  // namespace

void Run(const Options& options) {
  const StopSignals signals;
  RaiseDescriptorLimit();
  const int parent_descriptor = options.is_private ? STDIN_FILENO : -1;
  const absl::Cleanup remove_private_scratch = [&] {
    if (!options.is_private) return;
    // Succeeds for the last worker to exit.
    for (const fs::path& directory : options.scratch) rmdir(directory.c_str());
  };
  const rpc::Credentials credentials = WaitForCredentials(options.credentials);
  Workspace workspace(options.scratch);
  RunStore store;
  const auto server = ServeShuffle(options.listen, store, credentials);
  MemoryLimit memory_limit(options.task_memory_limit);
  Context context{.workspace = workspace,
                  .memory_limit = memory_limit,
                  .coordinator = {options.coordinator, credentials},
                  .shuffle = {.worker = "worker-" + GenerateRandomHex(12),
                              .store = store,
                              .peers = {credentials, options.fetch_timeout}}};

  const auto probes = rpc::ServeProbes(options.probes, /*is_serving=*/false);
  if (rpc::IsLoopback(options.listen) && !rpc::IsLoopback(options.coordinator)) {
    spdlog::warn("workers on other hosts cannot fetch from {}; see --listen", server->address());
  }

  pb::JoinRequest request;
  request.set_protocol(rpc::kClusterProtocol);
  request.set_worker(context.shuffle.worker);
  request.set_host(GetHostName());
  request.set_address(GetAdvertisedAddress(options, server->address()));
  request.set_slots(options.slots);
  request.set_memory(ComputeMemoryForTasks(options));
  request.set_scratch_free(workspace.ComputeFreeBytes());
  if (char start_byte = 0; options.is_private && read(parent_descriptor, &start_byte, 1) != 1)
    return;
  RunTestHook("worker-start");

  const auto announce_ready = [&] {
    server->SetServing(true);
    if (probes) probes->SetServing(true);
    fmt::print("{}\n", request.address());
    std::fflush(stdout);
  };
  std::atomic<bool> draining = false;
  std::atomic<bool> is_terminating = false;
  std::stop_source stop;
  auto [ended, end_trigger] = File::CreatePipe();
  std::future<void> serving = std::async(std::launch::async, [&, &trigger = end_trigger] {
    const File closed_on_return = std::move(trigger);
    RunSessions(context, request, draining, is_terminating, announce_ready, stop.get_token());
  });
  if (signals.Wait(StopSignals::kNoTimeout, {parent_descriptor, ended.descriptor()}) == SIGTERM) {
    spdlog::info("worker={} drains; a second signal terminates it immediately",
                 context.shuffle.worker);
    draining = true;
    is_terminating = true;
    signals.Wait(options.drain_timeout, {parent_descriptor, ended.descriptor()});
  }
  stop.request_stop();
  serving.get();
}

}  // namespace faro::worker
