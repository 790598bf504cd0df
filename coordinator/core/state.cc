#include "coordinator/core/state.h"

#include <algorithm>

namespace faro::coordinator::state {

uint32_t Stage::CountAttemptsOn(const Worker& worker) const {
  const auto found = attempts_per_worker.find(&worker);
  return found == attempts_per_worker.end() ? 0 : found->second;
}

std::optional<TaskId> Stage::FindProducer(AttemptId output) const {
  for (const Exchange* exchange : shuffles_in) {
    if (const std::optional<TaskId> producer = exchange->Find(output)) return producer;
  }
  return std::nullopt;
}

Job::Job(const JobSubmitted& submission)
    : id(submission.job),
      graph(submission.graph),
      task_timeout(submission.task_timeout),
      priority(submission.priority),
      max_slots(submission.max_slots),
      stages(graph.stages.size()) {
  for (StageId stage_id = stages.size(); stage_id-- > 0;) {
    ResetStage(stage_id);
    if (!stages[stage_id].finalized) OpenExchangesInto(stage_id);
  }
}

void Job::ReplaceGraph(const StageGraph& new_graph) {
  graph = new_graph;
  exchanges.clear();
  for (Stage& stage : stages) {
    stage.shuffles_in.clear();
    stage.shuffles_out.clear();
  }
  for (StageId stage_id = stages.size(); stage_id-- > 0;) {
    if (stages[stage_id].tasks.size() != graph.stages[stage_id].task_count) ResetStage(stage_id);
  }
  for (StageId stage_id = 0; stage_id < stages.size(); ++stage_id) OpenExchangesInto(stage_id);
  for (StageId stage_id = 0; stage_id < stages.size(); ++stage_id) {
    for (uint32_t index = 0; index < stages[stage_id].tasks.size(); ++index) {
      const Worker* const output_worker = stages[stage_id].tasks[index].output_worker;
      if (output_worker != nullptr && output_worker->state != Worker::WorkerState::kDisconnected)
        RegisterOutput({stage_id, index});
    }
  }
}

// All later stages must be initialized first.
void Job::ResetStage(StageId stage_id) {
  const auto is_consumer_finalized = [this](EdgeId edge) {
    return stages[graph.edges[edge].to].finalized;
  };
  const faro::Stage& stage_spec = graph.stages[stage_id];
  Stage& stage = stages[stage_id];
  stage.tasks.assign(stage_spec.task_count, {});
  stage.pending.clear();
  // A stage without tasks has nothing to do, and nor has one that only feeds such stages.
  stage.finalized = stage_spec.task_count == 0 ||
                    (!stage_spec.out_edges.empty() &&
                     std::ranges::all_of(stage_spec.out_edges, is_consumer_finalized));
  if (stage.finalized) return;
  for (uint32_t i = 0; i < stage_spec.task_count; ++i) stage.pending.insert(stage.pending.end(), i);
}

void Job::OpenExchangesInto(StageId stage_id) {
  uint32_t sources = 0;
  for (const StageId producer : graph.GetProducers(stage_id, Edge::Kind::kShuffle)) {
    Exchange& exchange =
        exchanges.emplace_back(producer, graph.stages[producer].task_count, sources);
    stages[stage_id].shuffles_in.push_back(&exchange);
    stages[producer].shuffles_out.push_back(&exchange);
    sources += graph.stages[producer].task_count;
  }
}

std::vector<TaskId> Job::FindTasksWithRunsOn(const Worker& worker) const {
  std::vector<TaskId> task_ids;
  for (StageId stage_id = 0; stage_id < stages.size(); ++stage_id) {
    const Stage& stage = stages[stage_id];
    if (!stage.unreleased_runs.contains(worker.id)) continue;
    for (uint32_t index = 0; index < stage.tasks.size(); ++index) {
      if (stage.tasks[index].output_worker == &worker) task_ids.push_back({stage_id, index});
    }
  }
  return task_ids;
}

void Job::RegisterOutput(TaskId task_id) {
  for (Exchange* exchange : stages[task_id.stage].shuffles_out) {
    exchange->Add(task_id.index, task(task_id).committed_attempt, ++registration_count);
    if (exchange->complete()) ++completed_shuffle_count;
  }
}

void Job::UnregisterOutput(TaskId task_id) {
  for (Exchange* exchange : stages[task_id.stage].shuffles_out)
    exchange->Remove(task(task_id).committed_attempt);
}

}  // namespace faro::coordinator::state
