// Runs the real scheduler through one job on a large simulated cluster. The events are task
// completions, one heartbeat per worker per second, ticks, and some worker failures.

#include "coordinator/core/scheduler.h"

#include <fmt/core.h>
#include <sys/resource.h>

#include <random>

namespace faro::coordinator {
namespace {

constexpr int kWorkers = 1000;
constexpr uint32_t kSlots = 4;
constexpr uint32_t kMaps = 100'000;
constexpr uint32_t kReducers = 5000;
constexpr int kWorkerFailures = 10;

StageGraph BuildMapReduceGraph() {
  StageGraph graph;
  const StageId map = graph.Add({.name = "map", .task_count = kMaps});
  const StageId reduce = graph.Add({.name = "reduce", .task_count = kReducers});
  graph.Connect(map, reduce, Edge::Kind::kShuffle);
  return graph;
}

class Cluster {
 public:
  // Returns the number of events processed until the job completes.
  uint64_t RunJob() {
    for (int i = 0; i < kWorkers; ++i) {
      const WorkerId id = fmt::format("worker-{:016x}", rng_());
      event_queue_.emplace(Time(0), WorkerJoined{id, id + ":7701", kSlots});
      event_queue_.emplace(GenerateDelay(0, 1000), WorkerHeartbeat{id});
      if (i < kWorkerFailures)
        event_queue_.emplace(GenerateDelay(10'000, 100'000), WorkerDisconnected{id});
    }
    event_queue_.emplace(Time(0), Tick{});
    event_queue_.emplace(Time(0), JobSubmitted{"job", BuildMapReduceGraph(), Time(600'000)});

    for (uint64_t event_count = 1;; ++event_count) {
      auto next = event_queue_.extract(event_queue_.begin());
      now_ = next.key();
      Event& event = next.mapped();
      if (std::holds_alternative<Tick>(event)) {
        event_queue_.emplace(now_ + Time(100), event);
        ScheduleFetchCompletions();
      }
      if (auto* heartbeat = std::get_if<WorkerHeartbeat>(&event)) {
        event_queue_.emplace(now_ + Time(1000), event);
        for (const AttemptId attempt : live_attempts_[heartbeat->worker])
          heartbeat->attempts.push_back({attempt, event_count});
      }
      for (const Action& action : scheduler_.Step(event, now_)) {
        if (std::holds_alternative<JobCompleted>(action)) return event_count;
        ExecuteAction(action);
      }
    }
  }

 private:
  Time GenerateDelay(int min_ms, int max_ms) {
    return Time(std::uniform_int_distribution(min_ms, max_ms)(rng_));
  }

  void ScheduleSuccess(AttemptId attempt) {
    event_queue_.emplace(now_ + GenerateDelay(2000, 8000), AttemptSucceeded{attempt, 0});
  }

  void ExecuteAction(const Action& action) {
    if (const auto* start = std::get_if<StartAttempt>(&action)) {
      live_attempts_[start->attempt.worker].insert(start->attempt.id);
      if (start->attempt.task.stage == 0) {
        ScheduleSuccess(start->attempt.id);
      } else {
        fetching_.push_back(start->attempt.id);
      }
    }
    if (const auto* end = std::get_if<AttemptEnded>(&action))
      live_attempts_[end->attempt.worker].erase(end->attempt.id);
    if (const auto* grant = std::get_if<GrantSlot>(&action)) ScheduleSuccess(grant->attempt.id);
    if (const auto* failure = std::get_if<JobFailed>(&action))
      throw std::runtime_error(failure->cause);
  }

  void ScheduleFetchCompletions() {
    if (fetching_.empty() || scheduler_.CountCommittedTasks("job", 0) < kMaps) return;
    for (const AttemptId attempt : fetching_)
      event_queue_.emplace(now_ + GenerateDelay(0, 2000), AttemptFetched{attempt});
    fetching_.clear();
  }

  Scheduler scheduler_;
  std::multimap<Time, Event> event_queue_;
  Time now_{};
  std::map<WorkerId, std::set<AttemptId>> live_attempts_;
  std::vector<AttemptId> fetching_;
  std::mt19937_64 rng_{1};
};

}  // namespace
}  // namespace faro::coordinator

int main() try {
  using namespace faro::coordinator;
  const auto start = std::chrono::steady_clock::now();
  const auto event_count = static_cast<double>(Cluster().RunJob());
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  fmt::print(
      "The scheduler, with {} workers, {} maps and {} reducers: {:.0f} events, {:.0f} a second, in "
      "{} MiB\n",
      kWorkers, kMaps, kReducers, event_count, event_count / elapsed.count(),
      usage.ru_maxrss / 1024);
} catch (const std::exception& error) {
  fmt::print(stderr, "scheduler: {}\n", error.what());
  return 1;
}
