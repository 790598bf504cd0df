#include "tests/scheduler/graphs.h"

#include <set>
#include <string>
#include <utility>
#include <vector>

namespace faro::coordinator {
namespace {

using Kind = Edge::Kind;

StageId AddStage(StageGraph& graph, std::string name, uint64_t tasks) {
  return graph.Add({.name = std::move(name), .task_count = static_cast<uint32_t>(tasks)});
}

// Maps, and then one or more shuffles in a row.
StageGraph GenerateChainGraph(test::Random& rng) {
  StageGraph graph;
  StageId last = AddStage(graph, "map", rng.GenerateInRange(0, 12));
  for (uint64_t shuffles = rng.GenerateInRange(1, 3); shuffles > 0; --shuffles) {
    const StageId next =
        AddStage(graph, "reduce" + std::to_string(last + 1), rng.GenerateInRange(1, 5));
    graph.Connect(last, next, Kind::kShuffle);
    last = next;
  }
  return graph;
}

StageGraph GenerateSortGraph(test::Random& rng) {
  StageGraph graph;
  const uint64_t splits = rng.GenerateInRange(0, 8);
  const StageId prescan = AddStage(graph, "survey", splits);
  const StageId plan = AddStage(graph, "plan", 1);
  const StageId map = AddStage(graph, "map", splits);
  const StageId reduce = AddStage(graph, "reduce", rng.GenerateInRange(1, 4));
  const StageId finish = AddStage(graph, "finish", 1);
  graph.Connect(prescan, plan, Kind::kGather);
  for (const StageId stage : {map, reduce, finish}) graph.Connect(plan, stage, Kind::kBroadcast);
  graph.Connect(map, reduce, Kind::kShuffle);
  if (rng.SampleOneIn(2)) graph.Connect(map, reduce, Kind::kGather);
  for (const StageId stage : {map, reduce}) graph.Connect(stage, finish, Kind::kGather);
  return graph;
}

// Any stage may lead to any later one, so there are several inputs, consumers and last stages.
StageGraph GenerateArbitraryDag(test::Random& rng) {
  StageGraph graph;
  const uint64_t stages = rng.GenerateInRange(1, 6);
  for (StageId to = 0; to < stages; ++to) {
    const uint64_t tasks = rng.SampleOneIn(12) ? 0 : rng.Pick({1, 1, 2, 3, 5});
    AddStage(graph, "stage" + std::to_string(to), tasks);
    for (StageId from = 0; from < to; ++from) {
      if (rng.SampleOneIn(2)) graph.Connect(from, to, Kind::kShuffle);
      if (tasks == 1 && rng.SampleOneIn(3)) graph.Connect(from, to, Kind::kGather);
      if (graph.stages[from].task_count == 1 && rng.SampleOneIn(4)) {
        graph.Connect(from, to, Kind::kBroadcast);
      }
    }
  }
  return graph;
}

class StepsPlanGenerator {
 public:
  explicit StepsPlanGenerator(test::Random& rng) : rng_(rng) {}

  pb::JobPlan GeneratePlan() {
    plan_.mutable_spec()->set_reducers(rng_.GenerateInRange(1, 3));
    description_.add_stages()->set_kind(pb::Stage::STEPS);
    description_.set_has_totals(rng_.SampleOneIn(3));
    for (uint64_t maps = rng_.GenerateInRange(1, 2); maps > 0; --maps) AddMap();
    for (uint64_t remaining = rng_.GenerateInRange(1, 3); remaining > 0; --remaining) {
      if (rng_.SampleOneIn(3)) {
        readable_.push_back(AddStep(pb::Step::REDUCE, PickSources(readable_)));
      } else {
        AddLoop();
      }
    }
    AddStep(pb::Step::WRITE, {unread_.begin(), unread_.end()});
    return plan_;
  }

 private:
  using StepIndices = std::vector<uint32_t>;

  StepIndices PickSources(const StepIndices& steps) {
    StepIndices picked = {rng_.Pick(steps)};
    if (rng_.SampleOneIn(2)) picked.push_back(rng_.Pick(steps));
    return picked;
  }

  uint32_t AddStep(pb::Step::Kind kind, const StepIndices& sources) {
    const auto number = static_cast<uint32_t>(description_.steps_size());
    pb::Step& step = *description_.add_steps();
    step.set_name("step" + std::to_string(number));
    step.set_kind(kind);
    for (const uint32_t source : sources) {
      step.add_sources(source);
      unread_.erase(source);
    }
    unread_.insert(number);
    return number;
  }

  void AddMap() {
    const uint32_t number = AddStep(pb::Step::MAP, {});
    readable_.push_back(number);
    description_.mutable_steps()->rbegin()->set_input(std::to_string(number));
    plan_.add_files()->set_input(std::to_string(number));
    for (uint64_t splits = rng_.GenerateInRange(0, 3); splits > 0; --splits) {
      plan_.add_splits()->add_ranges()->set_file(plan_.files_size() - 1);
    }
  }

  void AddLoop() {
    const uint32_t number = AddStep(pb::Step::LOOP, {rng_.Pick(readable_)});
    readable_.push_back(number);
    StepIndices last_sources = PickSources(readable_);
    last_sources.push_back(number);
    if (rng_.SampleOneIn(2))
      last_sources.push_back(AddStep(pb::Step::REDUCE, PickSources(readable_)));
    const uint32_t last = AddStep(pb::Step::REDUCE, last_sources);
    unread_.erase(last);
    unread_.insert(number);

    pb::Step& loop = *description_.mutable_steps(static_cast<int>(number));
    loop.set_last_step(last);
    loop.set_rounds(rng_.GenerateInRange(1, 5));
    loop.set_checkpoint_every(rng_.GenerateInRange(0, 2));
    loop.set_has_condition(rng_.SampleOneIn(2));
  }

  test::Random& rng_;
  pb::JobPlan plan_;
  pb::JobDescription& description_ = *plan_.mutable_spec()->mutable_description();
  StepIndices readable_;
  std::set<uint32_t> unread_;
};

}  // namespace

pb::JobPlan GenerateRandomStepsPlan(test::Random& rng) {
  return StepsPlanGenerator(rng).GeneratePlan();
}

StageGraph GenerateRandomGraph(test::Random& rng) {
  return rng.Pick(
      {GenerateChainGraph, GenerateSortGraph, GenerateArbitraryDag, GenerateArbitraryDag})(rng);
}

}  // namespace faro::coordinator
