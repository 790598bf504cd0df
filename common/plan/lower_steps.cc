#include "common/plan/lower_steps.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/output/staging.h"
#include "common/plan/step_rules.h"

namespace faro {
namespace {

class StepLowering {
 public:
  StepLowering(const pb::JobPlan& plan, std::optional<StageId> planner,
               const std::set<StageId>& loop_ends, StageGraph& graph)
      : plan_(plan),
        steps_(plan.spec().description().steps()),
        planner_(planner),
        loop_ends_(loop_ends),
        graph_(graph),
        declared_index_(graph.stages.size()),
        passes_totals_(plan.spec().description().has_totals() ||
                       std::ranges::any_of(steps_, &pb::Step::has_condition)),
        checkpointed_(SelectStepsToCheckpoint(steps_)),
        outputs_(steps_.size()) {}

  void Run() {
    for (uint32_t step_index = 0; step_index < outputs_.size(); ++step_index) {
      switch (GetStep(step_index).kind()) {
        case pb::Step::MAP:
          AddMap(step_index);
          break;
        case pb::Step::LOOP:
          AddLoop(step_index);
          step_index = GetStep(step_index).last_step();
          break;
        default:
          AddReduce(step_index, 0);
      }
    }
  }

 private:
  // The stage that produces a step's records, for the steps that are added later.
  struct Output {
    StageId stage = 0;
    bool is_checkpoint = false;
    std::optional<StageId> condition;  // The stage that decides whether the loop continues.
  };

  const pb::Step& GetStep(uint32_t step_index) const {
    return steps_[static_cast<int>(step_index)];
  }

  // Adds a stage with no tasks, and returns its id.
  StageId AddStage(uint32_t step_index, uint32_t round) {
    const pb::Step& step = GetStep(step_index);
    std::string name = step.name();
    if (step.kind() == pb::Step::LOOP)
      name = fmt::format("until ({})", GetStep(step.last_step()).name());
    return graph_.Add({.name = std::move(name),
                       .max_attempts = step.max_attempts(),
                       .allows_speculation = !step.no_speculation(),
                       .declared_index = declared_index_,
                       .step = step_index,
                       .round = round});
  }

  void AddMap(uint32_t step_index) {
    const StageId id = AddStage(step_index, 0);
    Stage& stage = graph_.stages[id];
    stage.role = Stage::Role::kMap;
    stage.reads_splits = true;
    for (int split = 0; split < plan_.splits_size(); ++split) {
      const pb::InputFile& file =
          plan_.files(static_cast<int>(plan_.splits(split).ranges(0).file()));
      if (file.input() == GetStep(step_index).input()) stage.splits.push_back(split);
    }
    for (const pb::InputFile& file : plan_.files()) {
      if (file.input() == GetStep(step_index).input()) stage.split_bytes += file.size();
    }
    stage.task_count = stage.splits.size();
    if (planner_) graph_.Connect(*planner_, id, Edge::Kind::kBroadcast);
    outputs_[step_index] = {id, checkpointed_[step_index]};
  }

  StageId AddReduce(uint32_t step_index, uint32_t round) {
    const StageId id = AddStage(step_index, round);
    Stage& stage = graph_.stages[id];
    stage.task_count = plan_.spec().reducers();
    if (GetStep(step_index).kind() == pb::Step::WRITE) stage.role = Stage::Role::kReduce;
    for (const uint32_t source : GetStep(step_index).sources()) {
      const Output& from = outputs_[source];
      stage.sources.push_back(from.stage);
      graph_.Connect(from.stage, id,
                     from.is_checkpoint ? Edge::Kind::kCheckpoint : Edge::Kind::kShuffle);
      if (passes_totals_) graph_.Connect(from.stage, id, Edge::Kind::kGather);
      if (from.condition) graph_.Connect(*from.condition, id, Edge::Kind::kGather);
    }
    outputs_[step_index] = {id, checkpointed_[step_index]};
    return id;
  }

  void AddLoop(uint32_t step_index) {
    const pb::Step& loop = GetStep(step_index);
    outputs_[step_index] = outputs_[loop.sources(0)];
    bool has_ended = false;
    for (uint32_t round = 1; round <= loop.rounds(); ++round) {
      const bool has_condition =
          loop.has_condition() && (round < loop.rounds() || loop.requires_condition());
      if (has_ended) {
        for (uint32_t step = step_index + 1; step <= loop.last_step(); ++step)
          AddStage(step, round);
        if (has_condition) AddStage(step_index, round);
        continue;
      }
      AddRound(step_index, round);
      if (has_condition) has_ended = loop_ends_.contains(AddCondition(step_index, round));
    }
  }

  void AddRound(uint32_t step_index, uint32_t round) {
    const pb::Step& loop = GetStep(step_index);
    const Output previous = outputs_[step_index];
    for (uint32_t step = step_index + 1; step <= loop.last_step(); ++step) {
      const StageId id = AddReduce(step, round);
      // Without this edge, a step with no source in the loop would run all its rounds concurrently.
      if (std::ranges::max(GetStep(step).sources()) < step_index)
        graph_.Connect(previous.condition.value_or(previous.stage), id, Edge::Kind::kGather);
    }
    const bool is_last = round == loop.rounds();
    const bool is_checkpoint_round =
        IsCheckpointedLoop(loop) && round % loop.checkpoint_every() == 0 && !is_last;
    const bool may_be_result = is_last || loop.has_condition();
    outputs_[step_index] = {outputs_[loop.last_step()].stage,
                            is_checkpoint_round || (may_be_result && checkpointed_[step_index])};
  }

  StageId AddCondition(uint32_t step_index, uint32_t round) {
    const StageId id = AddStage(step_index, round);
    graph_.stages[id].task_count = 1;
    graph_.stages[id].decides_loop = true;
    graph_.Connect(outputs_[step_index].stage, id, Edge::Kind::kGather);
    outputs_[step_index].condition = id;
    return id;
  }

  const pb::JobPlan& plan_;
  const StepList& steps_;
  const std::optional<StageId> planner_;
  const std::set<StageId>& loop_ends_;
  StageGraph& graph_;
  const uint32_t declared_index_;
  // If true, a step waits for its sources to finish instead of fetching while they run.
  const bool passes_totals_;
  const std::vector<bool> checkpointed_;
  std::vector<Output> outputs_;
};

}  // namespace

void LowerSteps(const pb::JobPlan& plan, std::optional<StageId> planner,
                const std::set<StageId>& loop_ends, StageGraph& graph) {
  CheckSteps(plan.spec().description().steps(), plan.spec().reducers());
  StepLowering(plan, planner, loop_ends, graph).Run();
}

}  // namespace faro
