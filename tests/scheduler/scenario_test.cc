// Runs the scripts in tests/scenarios, whose README defines their syntax.

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <regex>
#include <sstream>

#include "coordinator/core/scheduler.h"
#include "tests/scheduler/action_formatter.h"

namespace faro::coordinator {
namespace {

using namespace std::chrono_literals;
using Reason = FetchFailed::Reason;

// Parses text such as "2 maps and 1 reduce". Shuffles connect consecutive stages, unless explicit
// edges follow, such as "map -gather-> reduce".
StageGraph ParseGraph(const std::string& text) {
  const std::regex stage_pattern(R"((\d+) ([a-z]+?)s?\b)");
  const std::regex edge_pattern(R"((\w+) -(\w+)-> (\w+))");
  const std::map<std::string, Edge::Kind> kinds = {{"shuffle", Edge::Kind::kShuffle},
                                                   {"checkpoint", Edge::Kind::kCheckpoint},
                                                   {"gather", Edge::Kind::kGather},
                                                   {"broadcast", Edge::Kind::kBroadcast}};
  const std::sregex_iterator end;
  StageGraph graph;
  std::map<std::string, StageId> ids;
  for (std::sregex_iterator next(text.begin(), text.end(), stage_pattern); next != end; ++next) {
    const auto tasks = static_cast<uint32_t>(std::stoul(next->str(1)));
    ids[next->str(2)] = graph.Add({.name = next->str(2), .task_count = tasks});
  }
  for (std::sregex_iterator next(text.begin(), text.end(), edge_pattern); next != end; ++next) {
    graph.Connect(ids.at(next->str(1)), ids.at(next->str(3)), kinds.at(next->str(2)));
  }
  if (graph.edges.empty()) {
    for (StageId id = 1; id < graph.stages.size(); ++id) {
      graph.Connect(id - 1, id, Edge::Kind::kShuffle);
    }
  }
  return graph;
}

class ScenarioRunner {
 public:
  // Returns `script` with the actual actions after each line.
  std::string RunScript(const std::string& script) {
    std::istringstream lines(script);
    for (std::string line; std::getline(lines, line);) {
      if (line.starts_with(' ')) continue;
      transcript_ += line + "\n";
      tokens_ = std::istringstream(line);
      if (!line.empty() && !line.starts_with('#')) ExecuteCommand(ReadToken());
    }
    return transcript_;
  }

 private:
  void ExecuteCommand(const std::string& command) {
    if (command == "join") return JoinWorker();
    if (command == "submit") return SubmitJob();
    if (command == "restart") return RestartScheduler();
    if (command == "cancel") return ApplyEvent(JobAborted{ReadToken()});
    if (command == "fetched") return ApplyEvent(AttemptFetched{ReadNumber()});
    if (command == "succeed") return ReportSuccess();
    if (command == "status") return PrintStatus();
    if (command == "why") return PrintWaitReason();
    if (command == "fail") return ReportFailure();
    if (command == "cannot-fetch") return ReportFetchFailure();
    if (command == "wait") return AdvanceTime(std::chrono::seconds(ReadNumber()));
    if (command == "pause") {
      now_ += std::chrono::seconds(ReadNumber());
      return ApplyEvent(Tick{});
    }
    const WorkerId worker = ReadToken();
    if (command == "drain") return ApplyEvent(WorkerHeartbeat{worker, {}, true});
    heartbeating_workers_.erase(worker);
    if (command == "disconnect") return ApplyEvent(WorkerDisconnected{worker});
    if (command != "freeze") throw std::invalid_argument("unknown command " + command);
  }

  void JoinWorker() {
    WorkerJoined event{.worker = ReadToken(), .slots = static_cast<uint32_t>(ReadNumber())};
    event.address = event.worker.substr(0, 1);
    std::string verb;
    for (std::string token = ReadToken(); !token.empty(); token = ReadToken()) {
      if (std::isdigit(token[0]) == 0) {
        verb = token;
        event.draining |= token == "draining";
      } else if (verb == "holding") {
        event.map_outputs.push_back(std::stoull(token));
      } else {
        event.attempts.push_back({std::stoull(token), verb == "running"});
      }
    }
    heartbeating_workers_.insert(event.worker);
    ApplyEvent(event);
  }

  void SubmitJob() {
    const JobId job = ReadToken();
    std::string rest;
    std::getline(tokens_, rest);
    const auto get_setting = [&](const std::string& name) {
      std::smatch found;
      return std::regex_search(rest, found, std::regex(name + R"(=(-?\d+))")) ? std::stoi(found[1])
                                                                              : 0;
    };
    graphs_[job] = ParseGraph(rest.substr(0, rest.find(';')));
    journal_[job] = {.job = job,
                     .graph = graphs_[job],
                     .task_timeout = 60s,
                     .priority = get_setting("priority"),
                     .max_slots = static_cast<uint32_t>(get_setting("max-slots"))};
    ApplyEvent(journal_[job]);
  }

  void PrintStatus() {
    const JobId job = ReadToken();
    const std::vector<Stage>& stages = graphs_.at(job).stages;
    for (StageId id = 0; id < stages.size(); ++id) {
      transcript_ += fmt::format("    {}: {} of {}\n", stages[id].name,
                                 scheduler_.CountCommittedTasks(job, id), stages[id].task_count);
    }
  }

  void PrintWaitReason() {
    constexpr std::array kWaitReasons = {"does not wait", "waits for a worker to join",
                                         "waits for a worker to return", "is at its own limit",
                                         "is behind others"};
    const JobId job = ReadToken();
    transcript_ += fmt::format("    {} {}\n", job,
                               kWaitReasons.at(static_cast<int>(scheduler_.GetWaitReason(job))));
  }

  void RestartScheduler() {
    scheduler_ = Scheduler({}, 101);
    heartbeating_workers_.clear();
    for (const auto& [job, submission] : journal_) ApplyEvent(submission);
  }

  void ReportSuccess() {
    const AttemptSucceeded event{ReadNumber(), ReadNumber()};
    digests_[event.attempt] = event.digest;
    ApplyEvent(event);
  }

  void ReportFailure() {
    const std::map<std::string, ErrorKind> kinds = {{"task", ErrorKind::kInternal},
                                                    {"input", ErrorKind::kBadInput},
                                                    {"host", ErrorKind::kHost},
                                                    {"damage", ErrorKind::kInternal}};
    const AttemptId attempt = ReadNumber();
    const std::string failure_kind = ReadToken();
    ApplyEvent(AttemptFailed{attempt, kinds.at(failure_kind), failure_kind, ReadNumber()});
  }

  void ReportFetchFailure() {
    const std::map<std::string, Reason> reasons = {{"gone", Reason::kOutputMissing},
                                                   {"source-silent", Reason::kSourceUnreachable},
                                                   {"source-answers", Reason::kSourceReachable}};
    const AttemptInfo& fetcher = attempts_.at(ReadNumber());
    const AttemptInfo& producer = attempts_.at(ReadNumber());
    const StageGraph& graph = graphs_.at(fetcher.job);
    MapOutput output{producer.task.index, producer.id};
    for (const StageId stage : graph.GetProducers(fetcher.task.stage, Edge::Kind::kShuffle)) {
      if (stage == producer.task.stage) break;
      output.map += graph.stages[stage].task_count;
    }
    const std::string reason = ReadToken();
    ApplyEvent(FetchFailed{fetcher.id, {output}, reasons.at(reason), reason});
  }

  void AdvanceTime(Time time) {
    for (const Time end = now_ + time; now_ < end;) {
      now_ += 250ms;
      for (const WorkerId& worker : heartbeating_workers_) ApplyEvent(WorkerHeartbeat{worker});
      ApplyEvent(Tick{});
    }
  }

  void ApplyEvent(const Event& event) {
    for (const Action& action : scheduler_.Step(event, now_)) {
      transcript_ += "    " + std::visit(ActionFormatter{graphs_}, action) + "\n";
      std::visit([this](const auto& specific) { RecordAction(specific); }, action);
    }
  }

  void RecordAction(const StartAttempt& action) {
    const auto& [id, job, task, worker] = attempts_[action.attempt.id] = action.attempt;
    journal_.at(job).running_attempts.push_back(
        {task, id, worker, !graphs_.at(job).HasShuffleInput(task.stage)});
  }
  void RecordAction(const GrantSlot& action) {
    auto& running = journal_.at(action.attempt.job).running_attempts;
    std::ranges::find(running, action.attempt.id, &JobSubmitted::RunningAttempt::attempt)
        ->has_slot = true;
  }
  void RecordAction(const RunsLost& action) {
    auto& commits = journal_.at(action.committed_attempt.job).committed_tasks;
    std::ranges::find(commits, action.committed_attempt.id, &JobSubmitted::CommittedTask::attempt)
        ->runs_lost = true;
  }
  void RecordAction(const AttemptEnded& action) {
    std::erase_if(journal_.at(action.attempt.job).running_attempts,
                  [&](const auto& running) { return running.attempt == action.attempt.id; });
    if (action.outcome != AttemptEnded::Outcome::kCommitted) return;
    const AttemptInfo& committed = action.attempt;
    auto& commits = journal_.at(committed.job).committed_tasks;
    std::erase_if(commits, [&](const auto& commit) { return commit.task == committed.task; });
    commits.push_back({committed.task, committed.id, committed.worker, digests_.at(committed.id)});
  }
  void RecordAction(const StageReopened& action) {
    std::erase_if(journal_.at(action.job).committed_tasks,
                  [&](const auto& commit) { return commit.task.stage == action.stage; });
  }
  void RecordAction(const auto& /*action*/) {}

  std::string ReadToken() {
    std::string token;
    tokens_ >> token;
    return token;
  }
  // Returns the next number, skipping other tokens, or 0 if there is none.
  uint64_t ReadNumber() {
    for (std::string token = ReadToken(); !token.empty(); token = ReadToken()) {
      if (std::isdigit(token[0]) != 0) return std::stoull(token);
    }
    return 0;
  }

  Scheduler scheduler_;
  Time now_{};
  std::set<WorkerId> heartbeating_workers_;
  std::map<JobId, JobSubmitted> journal_;
  std::map<JobId, StageGraph> graphs_;
  std::map<AttemptId, AttemptInfo> attempts_;
  std::map<AttemptId, uint64_t> digests_;
  std::istringstream tokens_;
  std::string transcript_;
};

TEST(Scheduler, FollowsTheScenarios) {
  int scenario_count = 0;
  for (const auto& entry : std::filesystem::directory_iterator(FARO_SCENARIOS)) {
    if (entry.path().extension() != ".txt") continue;
    const std::string script = (std::ostringstream() << std::ifstream(entry.path()).rdbuf()).str();
    const std::string transcript = ScenarioRunner().RunScript(script);
    EXPECT_EQ(transcript, script) << entry.path();
    if (std::getenv("FARO_REWRITE") != nullptr) std::ofstream(entry.path()) << transcript;
    ++scenario_count;
  }
  EXPECT_GT(scenario_count, 0);
}

}  // namespace
}  // namespace faro::coordinator
