#include "client/local_cluster.h"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "client/console.h"
#include "common/base/error.h"
#include "common/base/ids.h"
#include "common/base/resource_limits.h"
#include "common/rpc/wire.h"

namespace faro::client {
namespace {

using namespace std::chrono_literals;

// A Unix socket moves the shuffle at half the cost of TCP, and an abstract one leaves no file.
std::string GenerateSocketAddress() { return "unix-abstract:faro-" + GenerateRandomHex(24); }

}  // namespace

LocalCluster::Server::Server(std::vector<std::string> arguments) : role(arguments.front()) {
  arguments.insert(arguments.begin(), GetExecutablePath());
  arguments.insert(arguments.end(), {"--private", "--log-level", "off"});
  File child_in;
  File child_out;
  std::tie(child_in, stdin_pipe) = File::CreatePipe();
  std::tie(stdout_pipe, child_out) = File::CreatePipe();
  process.emplace(ProcessOptions{.arguments = std::move(arguments),
                                 .descriptors = {{STDIN_FILENO, child_in.descriptor()},
                                                 {STDOUT_FILENO, child_out.descriptor()},
                                                 {STDERR_FILENO, STDERR_FILENO}}});
}

void LocalCluster::WaitUntilReady(Server& server, const StopSignals& signals) {
  while (!WaitUntilReadable(server.stdout_pipe, 50ms)) {
    if (signals.HasPendingSignal()) throw Error(ErrorKind::kCancelled, "interrupted");
    if (&server != &servers_.front()) CheckCoordinatorAlive();
  }
  std::array<char, 256> line;
  if (server.stdout_pipe.ReadSome(line) == 0) {
    server.process->WaitForExit(1s);
    throw Error(ErrorKind::kHost, "the local {} {}", server.role,
                server.process->Reap().Describe());
  }
}

LocalCluster::LocalCluster(const LocalOptions& options, const StopSignals& signals)
    : directories_(MakeScratchDirectories(
          options.scratch, "faro-run-",
          [](const std::string& reason) { PrintNote("warning: " + reason); })) {
  // One worker with many slots is fastest, since its reducers read the runs locally.
  const uint32_t cores = GetUsableCores();
  const uint32_t workers = options.workers != 0
                               ? options.workers
                               : std::max(1U, options.slots != 0 ? cores / options.slots : 1);
  const uint32_t slots = options.slots != 0 ? options.slots : std::max(1U, cores / workers);
  constexpr uint32_t kThreadsPerSlot = 4;
  CheckThreadCapacity((workers + 2) * rpc::kThreadsPerProcess + workers * slots * kThreadsPerSlot);

  const ScratchDirectory& state_disk =
      *std::ranges::max_element(directories_, {}, &ScratchDirectory::GetFreeBytes);
  state_scratch_ = state_disk.path();
  state_disk_ = *std::ranges::find_if(options.scratch, [&](const fs::path& directory) {
    return fs::absolute(directory) / state_scratch_.filename() == state_scratch_;
  });
  const fs::path state = state_scratch_ / "coordinator";
  const rpc::CredentialFiles credentials{.token = state / "token"};
  MakeDirectory(state, 0700);
  File::Create(credentials.token, 0600).Write(GenerateRandomHex(64));

  const std::string address = GenerateSocketAddress();
  servers_.emplace_back(std::vector<std::string>{"coordinator", "--listen", address, "--state",
                                                 state, "--token-file", credentials.token,
                                                 "--speculate-after", "0", "--max-upload", "64T"});
  for (uint32_t i = 0; i < workers; ++i) {
    std::vector<std::string> arguments({"worker", "--coordinator", address, "--listen",
                                        GenerateSocketAddress(), "--token-file", credentials.token,
                                        "--slots", std::to_string(slots)});
    for (const ScratchDirectory& directory : directories_)
      arguments.push_back("--scratch=" + directory.path().native());
    if (options.task_memory_limit != 0) {
      arguments.push_back(fmt::format("--task-memory-limit={}", options.task_memory_limit));
    }
    servers_.emplace_back(std::move(arguments));
  }
  coordinator_.emplace(address, credentials.Load());

  // All servers start concurrently, but the workers wait for a line on stdin, since a worker that
  // connected before the coordinator listens would back off.
  WaitUntilReady(servers_.front(), signals);
  const auto first_worker = std::next(servers_.begin());
  std::for_each(first_worker, servers_.end(),
                [](Server& worker) { worker.stdin_pipe.Write("\n"); });
  std::for_each(first_worker, servers_.end(),
                [&](Server& worker) { WaitUntilReady(worker, signals); });
}

void LocalCluster::CheckCoordinatorAlive() {
  if (Process& process = *servers_.front().process; process.WaitForExit(0ms))
    throw Error(ErrorKind::kHost, "the local coordinator died: it {}", process.Reap().Describe());
}

std::optional<fs::path> LocalCluster::FindFailedStateDisk() const {
  try {
    const ScopedPath probe(state_scratch_ / "probe");
    const File file = File::Create(probe.path());
    file.Write("probe");
    file.Sync();
    return std::nullopt;
  } catch (const Error&) {
    return state_disk_;
  }
}

void LocalCluster::CheckAlive() {
  CheckCoordinatorAlive();
  const auto is_dead = [](const Server& server) { return server.process->WaitForExit(0ms); };
  if (std::all_of(std::next(servers_.begin()), servers_.end(), is_dead)) {
    throw Error(ErrorKind::kHost, "every local worker died");
  }
}

void LocalCluster::Stop() {
  for (Server& server : servers_) server.stdin_pipe = File();
  for (const Server& server : servers_) server.process->WaitForExit(10min);
  for (const ScratchDirectory& directory : directories_) RemoveTree(directory.path());
}

}  // namespace faro::client
