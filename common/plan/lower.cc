#include "common/plan/lower.h"

#include <numeric>
#include <optional>
#include <unordered_set>

#include "common/base/error.h"
#include "common/plan/lower_steps.h"

namespace faro {
namespace {

struct Traits {
  enum class Tasks { kOne, kPerSplit, kPerPartition };
  // The kind of data that passes directly from one stage to the next.
  enum class Link { kNone, kRuns, kRangeMetadataList };

  Tasks tasks;
  Stage::Role role;
  Link input_link;
  Link output_link;
};

Error MakeUnsupportedStagesError() {
  return {ErrorKind::kBadInput, "this coordinator does not support the job's sequence of stages"};
}

Traits GetStageTraits(pb::Stage::Kind kind) {
  using enum Traits::Tasks;
  using enum Traits::Link;
  using enum Stage::Role;
  switch (kind) {
    case pb::Stage::SURVEY:
      return {kPerSplit, kOther, kNone, kRangeMetadataList};
    case pb::Stage::PLAN:
      return {kOne, kOther, kRangeMetadataList, kNone};
    case pb::Stage::MAP:
      return {kPerSplit, kMap, kNone, kRuns};
    case pb::Stage::MAP_ONLY:
      return {kPerSplit, kMap, kNone, kNone};
    case pb::Stage::GENERATE:
      return {kPerPartition, kMap, kNone, kNone};
    case pb::Stage::REDUCE_AND_MAP:
      return {kPerPartition, kOther, kRuns, kRuns};
    case pb::Stage::REDUCE:
      return {kPerPartition, kReduce, kRuns, kNone};
    case pb::Stage::FINISH:
      return {kOne, kOther, kNone, kNone};
    default:
      throw MakeUnsupportedStagesError();
  }
}

Stage MakeStage(const pb::Stage& declared_stage, const Traits& traits, const pb::JobPlan& plan) {
  Stage stage{.name = declared_stage.name(),
              .task_count = 1,
              .reads_splits = traits.tasks == Traits::Tasks::kPerSplit,
              .max_attempts = declared_stage.max_attempts(),
              .allows_speculation = !declared_stage.no_speculation(),
              .role = traits.role};
  if (stage.reads_splits) {
    stage.task_count = plan.splits_size();
    stage.splits.resize(stage.task_count);
    std::iota(stage.splits.begin(), stage.splits.end(), 0);
    stage.split_bytes = plan.input_bytes();
  }
  if (traits.tasks == Traits::Tasks::kPerPartition) stage.task_count = plan.spec().reducers();
  return stage;
}

}  // namespace

StageGraph LowerPlan(const pb::JobPlan& plan, const std::set<StageId>& loop_ends) {
  using Link = Traits::Link;
  StageGraph graph;
  std::unordered_set<std::string_view> names;
  for (const pb::InputFile& file : plan.files()) names.insert(file.name());
  graph.input_name_count = names.size();
  Link previous_output = Link::kNone;
  std::optional<StageId> planner;
  const auto& declared_stages = plan.spec().description().stages();
  for (const pb::Stage& declared_stage : declared_stages) {
    if (declared_stage.kind() == pb::Stage::STEPS) {
      if (previous_output != Link::kNone || &declared_stage != &*declared_stages.rbegin())
        throw MakeUnsupportedStagesError();
      LowerSteps(plan, planner, loop_ends, graph);
      break;
    }
    const Traits traits = GetStageTraits(declared_stage.kind());
    if (traits.input_link != previous_output) throw MakeUnsupportedStagesError();
    previous_output = traits.output_link;

    const StageId stage = graph.Add(MakeStage(declared_stage, traits, plan));
    graph.stages[stage].declared_index = stage;
    if (traits.input_link == Link::kRuns) graph.Connect(stage - 1, stage, Edge::Kind::kShuffle);
    if (traits.input_link == Link::kRangeMetadataList ||
        (traits.input_link == Link::kRuns && declared_stage.gathers_reports())) {
      graph.Connect(stage - 1, stage, Edge::Kind::kGather);
    }
    if (planner) graph.Connect(*planner, stage, Edge::Kind::kBroadcast);
    if (declared_stage.kind() == pb::Stage::PLAN) planner = stage;
    if (declared_stage.kind() == pb::Stage::FINISH) {
      for (StageId from = planner ? *planner + 1 : 0; from < stage; ++from)
        graph.Connect(from, stage, Edge::Kind::kGather);
    }
  }
  if (graph.stages.empty() || previous_output != Link::kNone) throw MakeUnsupportedStagesError();
  return graph;
}

}  // namespace faro
