// Runs the scheduler against simulated workers and a network that drops, duplicates and delays
// messages. Usage: simulate FIRST_SEED COUNT. With a COUNT of 1 it prints every action.

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "common/base/bytes.h"
#include "common/base/hash.h"
#include "common/plan/lower.h"
#include "coordinator/core/scheduler.h"
#include "tests/scheduler/action_formatter.h"
#include "tests/scheduler/graphs.h"
#include "tests/scheduler/invariant_checker.h"
#include "tests/support/random.h"

namespace faro::coordinator {
namespace {

using namespace std::chrono_literals;
using Reason = FetchFailed::Reason;

constexpr Time kStep = 200ms;

struct SimulatedAttempt {
  AttemptInfo attempt;
  uint64_t steps_left;
  bool has_slot;
  uint64_t steps = 0;
  uint64_t cursor = 0;
  std::map<uint32_t, AttemptId> sources;  // The fetched runs that were located in this session.
  std::set<AttemptId> arrived;
  bool fetched = false;
  bool hangs = false;
};

struct Machine {
  std::string address;
  uint32_t slots;
  bool connected = false;
  bool draining = false;
  Time frozen_until{};
  Time partitioned_until{};  // Other workers cannot reach it until then.
  std::map<AttemptId, SimulatedAttempt> work;
  std::set<AttemptId> disk;
};

class Simulation {
 public:
  Simulation(uint64_t seed, bool trace) : rng_(seed), trace_(trace) {}

  const InvariantChecker& Run() {
    const uint64_t fault_interval =
        rng_.Pick({3, 10, 40});  // The mean number of steps between faults.
    for (uint64_t count = rng_.GenerateInRange(1, 4); count > 0; --count) AddMachine();
    SubmitJob();
    while (now_ < 30s) {
      if (rng_.SampleOneIn(fault_interval)) InjectFault();
      Advance();
    }
    faults_enabled_ = false;
    AddMachine();
    while (!invariant_checker_.ListRunningJobs().empty()) {
      CheckInvariant(now_ < 10min, "a job never ends");
      Advance();
    }
    return invariant_checker_;
  }

 private:
  void AddMachine(const std::string& address = "") {
    const WorkerId id = fmt::format("w{}", ++last_id_);
    machines_[id] = {address.empty() ? id : address,
                     static_cast<uint32_t>(rng_.GenerateInRange(1, 3))};
  }

  void SubmitJob() {
    JobSubmitted job{fmt::format("j{}", ++last_id_), {}, 30s};
    job.graph = rng_.SampleOneIn(3) ? LowerPlan(plans_[job.job] = GenerateRandomStepsPlan(rng_))
                                    : GenerateRandomGraph(rng_);
    job.priority = rng_.Pick({0, 0, 0, 1});
    job.max_slots = rng_.Pick({0, 0, 0, 1, 2});
    graphs_[job.job] = job.graph;
    for (StageId stage = 0; stage < job.graph.stages.size(); ++stage) {
      if (rng_.SampleOneIn(3)) nondeterministic_stages_.emplace(job.job, stage);
    }
    invariant_checker_.loop_checkpoints[job.job] = FindLoopCheckpoints(job);
    if (trace_) PrintGraph(job);
    ApplyEvent(job);
  }

  std::vector<StageId> FindLoopCheckpoints(const JobSubmitted& job) const {
    std::vector<StageId> found;
    if (!plans_.contains(job.job)) return found;
    for (const pb::Step& loop : plans_.at(job.job).spec().description().steps()) {
      for (StageId id = 0; loop.checkpoint_every() > 0 && id < job.graph.stages.size(); ++id) {
        const Stage& stage = job.graph.stages[id];
        if (stage.step == loop.last_step() && stage.round % loop.checkpoint_every() == 0 &&
            stage.round < loop.rounds()) {
          found.push_back(id);
        }
      }
    }
    return found;
  }

  static void PrintGraph(const JobSubmitted& job) {
    constexpr std::array kKinds = {"shuffle", "checkpoint", "gather", "broadcast"};
    for (const Stage& stage : job.graph.stages) {
      fmt::print("{} has {} {}s", job.job, stage.task_count, stage.name);
      for (const EdgeId id : stage.out_edges) {
        const Edge& edge = job.graph.edges[id];
        fmt::print(", -{}-> {}", kKinds.at(static_cast<int>(edge.kind)),
                   job.graph.stages[edge.to].name);
      }
      fmt::print("\n");
    }
  }

  void InjectFault() {
    if (machines_.empty() || rng_.SampleOneIn(10)) return AddMachine();
    if (rng_.SampleOneIn(6)) return SubmitJob();
    if (rng_.SampleOneIn(5)) return InjectCoordinatorFault();
    auto& [id, machine] = *std::next(machines_.begin(), rng_.GenerateBelow(machines_.size()));
    const Time fault_end = now_ + Time(rng_.GenerateBelow(15'000));
    switch (rng_.GenerateBelow(6)) {
      case 0:
        machine.frozen_until = fault_end;
        break;
      case 1:
        machine.partitioned_until = fault_end;
        break;
      case 2:
        machine.draining = true;
        break;
      case 3:
        std::erase_if(machine.disk, [&](AttemptId) { return rng_.SampleOneIn(2); });
        break;
      case 4:
        SendEvent(WorkerDisconnected{id});
        EndSession(machine);
        break;
      default:  // The machine crashes, possibly undetected, and may restart.
        if (rng_.SampleOneIn(2)) SendEvent(WorkerDisconnected{id});
        if (rng_.SampleOneIn(2)) AddMachine(machine.address);
        machines_.erase(WorkerId(id));
    }
  }

  void InjectCoordinatorFault() {
    const std::vector<JobId> jobs = invariant_checker_.ListRunningJobs();
    if (!jobs.empty() && rng_.SampleOneIn(5)) return ApplyEvent(JobAborted{rng_.Pick(jobs)});
    if (rng_.SampleOneIn(3)) {
      now_ += Time(rng_.GenerateBelow(20'000));
      return;
    }
    scheduler_ = Scheduler({}, ++last_id_ * 100'000);
    for (auto& [id, machine] : machines_) EndSession(machine);
    for (JobSubmitted& job : invariant_checker_.Restart([this] { return rng_.SampleOneIn(10); })) {
      if (plans_.contains(job.job)) job.graph = LowerPlan(plans_[job.job], FindLoopEnds(job.job));
      graphs_[job.job] = job.graph;
      ApplyEvent(job);
    }
  }

  void Advance() {
    now_ += kStep;
    while (!network_.empty() && network_.begin()->first <= now_) {
      ApplyEvent(network_.extract(network_.begin()).mapped());
    }
    for (auto& [id, machine] : machines_) {
      if (now_ >= machine.frozen_until) Advance(id, machine);
    }
    ApplyEvent(Tick{});
    std::erase_if(machines_, [this](const auto& entry) {
      return entry.second.draining && !entry.second.connected && rng_.SampleOneIn(2);
    });
  }

  void Advance(const WorkerId& id, Machine& machine) {
    if (!machine.connected) {
      if (rng_.SampleOneIn(2)) return;
      JoinWorker(id, machine);
    }
    WorkerHeartbeat heartbeat{.worker = id, .draining = machine.draining};
    for (auto& [attempt, work] : machine.work) {
      if (work.has_slot) {
        SimulateCompute(machine, work);
      } else if (!work.fetched && scheduler_.FindAttempt(attempt)) {
        SimulateFetch(machine, work);
      }
      heartbeat.attempts.push_back({attempt, work.steps});
    }
    if (!ShouldInjectFault(5)) SendEvent(heartbeat);
  }

  void JoinWorker(const WorkerId& id, Machine& machine) {
    machine.connected = true;
    WorkerJoined event{
        id, machine.address, machine.slots, {machine.disk.begin(), machine.disk.end()}};
    event.draining = machine.draining;
    std::erase_if(machine.work,
                  [&](const auto& entry) { return !scheduler_.FindAttempt(entry.first); });
    for (const auto& [attempt, work] : machine.work)
      event.attempts.push_back({attempt, work.has_slot});
    ApplyEvent(event);
  }

  void SimulateFetch(const Machine& machine, SimulatedAttempt& work) {
    const AttemptId id = work.attempt.id;
    if (ShouldInjectFault(100)) {
      invariant_checker_.faulty_attempts.insert(id);
      work.hangs = true;
    }
    if (work.hangs) return;
    for (const auto& [output, worker, address] : scheduler_.LocateMapOutputs(id, work.cursor, 3)) {
      const TaskId producer = invariant_checker_.CheckLocatedOutput(work.attempt, output);
      if (work.sources.contains(output.map)) continue;
      if (work.arrived.contains(output.attempt)) {
        work.sources[output.map] = output.attempt;
        continue;
      }
      const auto source = machines_.find(WorkerId(worker));
      if (source == machines_.end() || now_ < source->second.frozen_until ||
          now_ < source->second.partitioned_until) {
        SendEvent(FetchFailed{id, {output}, Reason::kSourceUnreachable, "silent"});
      } else if (now_ < machine.partitioned_until) {
        SendEvent(FetchFailed{id, {output}, Reason::kSourceReachable, "cut off"});
      } else if (!source->second.disk.contains(output.attempt)) {
        SendEvent(FetchFailed{id, {output}, Reason::kOutputMissing, "gone"});
      } else {
        invariant_checker_.input_digests[id].try_emplace(
            producer, invariant_checker_.output_digests.at(output.attempt));
        work.sources[output.map] = output.attempt;
        work.arrived.insert(output.attempt);
        ++work.steps;
      }
    }
    work.fetched = work.sources.size() ==
                   graphs_.at(work.attempt.job).CountRunSources(work.attempt.task.stage);
    if (work.fetched) SendEvent(AttemptFetched{id});
  }

  void SimulateCompute(Machine& machine, SimulatedAttempt& work) {
    const AttemptId id = work.attempt.id;
    if (work.steps_left == 0) return;
    ++work.steps;
    if (--work.steps_left > 0) return;
    if (ShouldInjectFault(8)) {
      invariant_checker_.faulty_attempts.insert(id);
      if (rng_.SampleOneIn(5)) return;  // The attempt hangs.
      if (rng_.SampleOneIn(40))
        return SendEvent(AttemptFailed{id, ErrorKind::kBadInput, "bad input"});
      return SendEvent(
          AttemptFailed{id, rng_.Pick({ErrorKind::kInternal, ErrorKind::kHost}), "crash"});
    }
    if (!work.sources.empty() && ShouldInjectFault(8)) {
      const AttemptId corrupt = rng_.Pick(work.sources).second;
      return SendEvent(AttemptFailed{id, ErrorKind::kInternal, "damage", corrupt});
    }
    invariant_checker_.output_digests[id] = ComputeDigest(work.attempt);
    if (graphs_.at(work.attempt.job).HasShuffleOutput(work.attempt.task.stage))
      machine.disk.insert(id);
    SendEvent(AttemptSucceeded{id, invariant_checker_.output_digests[id]});
  }

  // The output of a deterministic task depends only on its input.
  uint64_t ComputeDigest(const AttemptInfo& attempt) const {
    if (nondeterministic_stages_.contains({attempt.job, attempt.task.stage})) return attempt.id;
    uint64_t digest = attempt.task.stage;
    for (const auto& [task, input] : invariant_checker_.input_digests.at(attempt.id)) {
      digest = digest * 1'000'003 + input;
    }
    return digest;
  }

  // A worker retries a call until it gets a response, so a lost request is a delayed event, and a
  // lost response a duplicated one.
  void SendEvent(const Event& event) {
    do {
      network_.emplace(now_ + Time(ShouldInjectFault(10) ? rng_.GenerateBelow(6000) : 0), event);
    } while (ShouldInjectFault(10));
  }

  // A loop condition is a function of its input, like all deterministic output.
  static bool EndsLoop(uint64_t digest) { return HashBytes(ViewAsBytes(digest)) % 3 == 0; }

  std::set<StageId> FindLoopEnds(const JobId& job) const {
    std::set<StageId> ends;
    for (const auto& [task, commit] : invariant_checker_.GetCommits(job)) {
      if (graphs_.at(job).stages[task.stage].decides_loop &&
          EndsLoop(invariant_checker_.output_digests.at(commit.id)))
        ends.insert(task.stage);
    }
    return ends;
  }

  // Sets success.new_graph, as the dispatcher does when a report arrives.
  void AddNewGraph(AttemptSucceeded& success) {
    const std::optional<AttemptInfo> live = scheduler_.FindAttempt(success.attempt);
    if (!live || !graphs_.at(live->job).stages[live->task.stage].decides_loop) return;
    std::set<StageId> ends = FindLoopEnds(live->job);
    if (EndsLoop(success.digest)) ends.insert(live->task.stage);
    graphs_[live->job] = LowerPlan(plans_.at(live->job), ends);
    success.new_graph = std::make_shared<StageGraph>(graphs_[live->job]);
  }

  void ApplyEvent(Event event) {
    if (auto* const success = std::get_if<AttemptSucceeded>(&event)) AddNewGraph(*success);
    invariant_checker_.RecordEvent(event);
    for (const Action& action : scheduler_.Step(event, now_)) {
      if (trace_)
        fmt::print("{:>7} ms  {}\n", now_.count(), std::visit(ActionFormatter{graphs_}, action));
      invariant_checker_.CheckAction(action);
      std::visit([this](const auto& specific) { ExecuteAction(specific); }, action);
    }
    invariant_checker_.EndStep();
  }

  void ExecuteAction(const StartAttempt& action) {
    const AttemptInfo& attempt = action.attempt;
    if (Machine* const machine = FindConnectedMachine(attempt.worker)) {
      const uint64_t steps = rng_.GenerateInRange(1, ShouldInjectFault(15) ? 150 : 8);
      const bool has_slot = !graphs_.at(attempt.job).HasShuffleInput(attempt.task.stage);
      machine->work.try_emplace(attempt.id, SimulatedAttempt{attempt, steps, has_slot});
    }
  }
  void ExecuteAction(const GrantSlot& action) {
    Machine* const machine = FindConnectedMachine(action.attempt.worker);
    if (machine != nullptr) machine->work.at(action.attempt.id).has_slot = true;
  }
  void ExecuteAction(const AttemptEnded& action) {
    if (Machine* const machine = FindConnectedMachine(action.attempt.worker))
      machine->work.erase(action.attempt.id);
  }
  void ExecuteAction(const RunsReleased& action) {
    if (Machine* const machine = FindConnectedMachine(action.worker)) {
      for (const AttemptId output : action.outputs) machine->disk.erase(output);
    }
  }
  void ExecuteAction(const WorkerRemoved& action) {
    if (Machine* const machine = FindConnectedMachine(action.worker)) EndSession(*machine);
  }
  void ExecuteAction(const auto& /*action*/) {}

  Machine* FindConnectedMachine(const WorkerId& id) {
    const auto found = machines_.find(id);
    return found != machines_.end() && found->second.connected ? &found->second : nullptr;
  }
  // An AttemptFetched report is valid only in the session in which it was sent.
  void EndSession(Machine& machine) {
    machine.connected = false;
    for (auto& [id, work] : machine.work) {
      if (work.has_slot) continue;
      work.fetched = false;
      work.cursor = 0;
      work.sources.clear();
    }
    std::erase_if(network_, [&](const auto& entry) {
      const auto* const report = std::get_if<AttemptFetched>(&entry.second);
      return report != nullptr && machine.work.contains(report->attempt);
    });
  }
  bool ShouldInjectFault(uint64_t one_in) { return faults_enabled_ && rng_.SampleOneIn(one_in); }

  test::Random rng_;
  bool trace_;
  bool faults_enabled_ = true;
  uint64_t last_id_ = 0;
  Time now_{};
  Scheduler scheduler_;
  InvariantChecker invariant_checker_;
  std::multimap<Time, Event> network_;
  std::map<WorkerId, Machine> machines_;
  std::map<JobId, StageGraph> graphs_;
  std::map<JobId, pb::JobPlan> plans_;  // The plans of the jobs of steps.
  std::set<std::pair<JobId, StageId>>
      nondeterministic_stages_;  // Their tasks never produce the same output twice.
};

}  // namespace
}  // namespace faro::coordinator

int main(int argc, char** argv) {
  if (argc != 3) {
    fmt::print(stderr, "Usage: simulate FIRST_SEED COUNT\n");
    return 2;
  }
  const uint64_t first = std::stoull(argv[1]);
  const uint64_t count = std::stoull(argv[2]);
  uint64_t completed = 0;
  uint64_t adopted = 0;
  for (uint64_t seed = first; seed < first + count; ++seed) {
    try {
      faro::coordinator::Simulation simulation(seed, count == 1);
      const faro::coordinator::InvariantChecker& invariant_checker = simulation.Run();
      completed += invariant_checker.completed_job_count;
      adopted += invariant_checker.adopted_attempt_count;
    } catch (const std::exception& error) {
      fmt::print("Seed {0}: {1}. Replay it with: ./dev simulate {0} 1\n", seed, error.what());
      return 1;
    }
  }
  fmt::print("{} simulations kept every invariant, completed {} jobs, and adopted {} attempts.\n",
             count, completed, adopted);
}
