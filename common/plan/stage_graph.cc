#include "common/plan/stage_graph.h"

#include <algorithm>

namespace faro {

StageId StageGraph::Add(Stage stage) {
  stages.push_back(std::move(stage));
  return stages.size() - 1;
}

void StageGraph::Connect(StageId from, StageId to, Edge::Kind kind) {
  if (std::ranges::contains(GetProducers(to, kind), from)) return;
  stages[from].out_edges.push_back(edges.size());
  stages[to].in_edges.push_back(edges.size());
  edges.push_back({from, to, kind});
}

std::vector<StageId> StageGraph::GetProducers(StageId stage, Edge::Kind kind) const {
  std::vector<StageId> producers;
  for (const EdgeId edge : stages[stage].in_edges) {
    if (edges[edge].kind == kind) producers.push_back(edges[edge].from);
  }
  return producers;
}

std::vector<StageId> StageGraph::GetRecordProducers(StageId stage) const {
  std::vector<StageId> producers = GetProducers(stage, Edge::Kind::kShuffle);
  for (const StageId producer : GetProducers(stage, Edge::Kind::kCheckpoint)) {
    producers.push_back(producer);
  }
  return producers;
}

bool StageGraph::HasShuffleInput(StageId stage) const {
  return std::ranges::any_of(stages[stage].in_edges, [this](EdgeId edge) {
    return edges[edge].kind == Edge::Kind::kShuffle;
  });
}

bool StageGraph::HasShuffleOutput(StageId stage) const {
  return std::ranges::any_of(stages[stage].out_edges, [this](EdgeId edge) {
    return edges[edge].kind == Edge::Kind::kShuffle;
  });
}

bool StageGraph::WritesCheckpoint(StageId stage) const {
  return std::ranges::any_of(stages[stage].out_edges, [this](EdgeId edge) {
    return edges[edge].kind == Edge::Kind::kCheckpoint;
  });
}

uint32_t StageGraph::CountRunSources(StageId stage) const {
  uint32_t sources = 0;
  for (const StageId producer : GetProducers(stage, Edge::Kind::kShuffle)) {
    sources += stages[producer].task_count;
  }
  return sources;
}

}  // namespace faro
