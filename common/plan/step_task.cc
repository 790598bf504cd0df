#include "common/plan/step_task.h"

#include "common/output/staging.h"

namespace faro {
namespace {

void AddCheckpoints(const pb::JobPlan& plan, const Results& results, pb::StepSource& source) {
  for (const auto& [task, task_record] : results.GetTaskRecords(source.stage())) {
    pb::InputFile& file = *source.add_checkpoints();
    file.set_path(GetAttemptPath(plan, task_record.attempt()) / kCheckpointName);
    file.set_name(file.path());
    file.set_size(task_record.result().checkpoint_size());
  }
}

void AddProducers(const StageGraph& graph, StageId reader, pb::StepSource& source) {
  for (const StageId producer : graph.GetProducers(reader, Edge::Kind::kShuffle)) {
    if (producer == source.stage()) break;
    source.set_first_producer(source.first_producer() + graph.stages[producer].task_count);
  }
  source.set_producers(graph.stages[source.stage()].task_count);
}

// For each step that `stage` depends on, returns the stage of the latest round that it depends on.
std::vector<StageId> FindLatestAncestors(const StageGraph& graph, StageId stage) {
  std::vector<bool> is_ancestor(stage + 1);
  is_ancestor[stage] = true;
  std::set<uint32_t> steps_seen;
  std::vector<StageId> latest;
  for (StageId id = stage + 1; id-- > 0;) {
    if (!is_ancestor[id]) continue;
    for (const EdgeId edge : graph.stages[id].in_edges) is_ancestor[graph.edges[edge].from] = true;
    if (id < stage && steps_seen.insert(graph.stages[id].step).second) latest.push_back(id);
  }
  return latest;
}

}  // namespace

void AddStepToTask(const pb::JobPlan& plan, const StageGraph& graph, StageId stage,
                   const Results& results, pb::Task& task) {
  task.set_step(graph.stages[stage].step);
  task.set_round(graph.stages[stage].round);
  task.set_writes_checkpoint(graph.WritesCheckpoint(stage));
  for (const StageId producer : graph.stages[stage].sources) {
    pb::StepSource& source = *task.add_sources();
    source.set_stage(producer);
    if (graph.WritesCheckpoint(producer)) {
      AddCheckpoints(plan, results, source);
    } else {
      AddProducers(graph, stage, source);
    }
  }
  if (!plan.spec().description().has_totals()) return;
  for (const auto& [name, sum] : results.SumTotals(FindLatestAncestors(graph, stage))) {
    pb::Total& total = *task.add_step_totals();
    total.set_name(name);
    total.add_parts(sum.value());
  }
}

}  // namespace faro
