#include "coordinator/core/demand.h"

#include <algorithm>

namespace faro::coordinator {
namespace {

// Whether the consumer of `edge` is waiting for output that its producer has not yet produced.
bool IsInputMissing(const state::Job& job, const Edge& edge) {
  const state::Stage& producer = job.stages[edge.from];
  const state::Stage& consumer = job.stages[edge.to];
  if (!consumer.required) return false;
  if (edge.kind != Edge::Kind::kShuffle) return !producer.all_committed();
  const bool needs_fetch = !consumer.pending.empty() || consumer.fetching_count > 0;
  return needs_fetch && producer.available_output_count() < producer.tasks.size();
}

}  // namespace

void MarkRequiredStages(state::Job& job) {
  const auto is_input_missing = [&](EdgeId edge) {
    return IsInputMissing(job, job.graph.edges[edge]);
  };
  for (StageId id = job.stages.size(); id-- > 0;) {  // Consumers before their producers.
    const std::vector<EdgeId>& out = job.graph.stages[id].out_edges;
    state::Stage& stage = job.stages[id];
    stage.required =
        out.empty() ? !stage.all_committed() : std::ranges::any_of(out, is_input_missing);
  }
}

bool CanStartStage(const state::Job& job, StageId stage) {
  const auto is_blocking = [&](EdgeId id) {
    const Edge& edge = job.graph.edges[id];
    return edge.kind != Edge::Kind::kShuffle && IsInputMissing(job, edge);
  };
  return job.stages[stage].required && !job.bad_input &&
         std::ranges::none_of(job.graph.stages[stage].in_edges, is_blocking);
}

std::vector<bool> FindStagesThatMayRun(const state::Job& job) {
  std::vector<bool> may_run(job.stages.size());
  std::vector<StageId> unvisited;
  const auto visit_stage = [&](StageId id) {
    if (may_run[id] || job.stages[id].finalized) return;
    may_run[id] = true;
    unvisited.push_back(id);
  };
  for (StageId id = 0; id < job.stages.size(); ++id) {
    if (job.stages[id].required) visit_stage(id);
  }
  while (!unvisited.empty()) {
    const faro::Stage& stage = job.graph.stages[unvisited.back()];
    unvisited.pop_back();
    // A stage that runs may find the runs that it fetches lost,
    for (const EdgeId id : stage.in_edges) {
      if (job.graph.edges[id].kind == Edge::Kind::kShuffle) visit_stage(job.graph.edges[id].from);
    }
    // and may produce different output than before, which reopens its consumers.
    for (const EdgeId id : stage.out_edges) visit_stage(job.graph.edges[id].to);
  }
  return may_run;
}

bool IsCheckpointObsolete(const state::Job& job, StageId stage) {
  const auto may_be_read = [&](EdgeId id) {
    const Edge& edge = job.graph.edges[id];
    return edge.kind == Edge::Kind::kCheckpoint && !job.stages[edge.to].finalized;
  };
  return job.stages[stage].finalized && job.graph.WritesCheckpoint(stage) &&
         std::ranges::none_of(job.graph.stages[stage].out_edges, may_be_read);
}

std::vector<StageId> FindDependentStages(const state::Job& job, StageId stage) {
  std::vector<bool> affected(job.stages.size());
  affected[stage] = true;
  const auto is_producer_affected = [&](EdgeId edge) -> bool {
    return affected[job.graph.edges[edge].from];
  };
  std::vector<StageId> dependents;
  for (StageId id = stage + 1; id < job.stages.size(); ++id) {
    const faro::Stage& stage_spec = job.graph.stages[id];
    affected[id] =
        stage_spec.task_count > 0 && std::ranges::any_of(stage_spec.in_edges, is_producer_affected);
    if (affected[id]) dependents.push_back(id);
  }
  std::ranges::reverse(dependents);
  return dependents;
}

}  // namespace faro::coordinator
