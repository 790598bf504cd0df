#pragma once

// The structure of a job: stages of tasks, and the edges that carry their output.

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

namespace faro {

using StageId = uint32_t;  // An index into StageGraph::stages.
using EdgeId = uint32_t;   // An index into StageGraph::edges.

struct TaskId {
  StageId stage;
  uint32_t index;

  friend auto operator<=>(const TaskId&, const TaskId&) = default;
};

struct Edge {
  enum class Kind {
    // Each producer stores sorted runs on its worker, and consumer N fetches partition N of them.
    // Producers and consumers run concurrently, and the runs can be lost.
    kShuffle,
    // Like kShuffle, but the runs are in the job's staging directory, so they are never lost. A
    // consumer starts once all of them exist. A stage outputs its records by shuffles or by
    // checkpoints, never both.
    kCheckpoint,
    // The coordinator stores the small results of kGather and kBroadcast edges, so they are never
    // lost. A consumer starts once all of them are available.
    kGather,     // From many tasks to one.
    kBroadcast,  // From one task to many.
  };

  StageId from;
  StageId to;
  Kind kind;
};

struct Stage {
  // Whether the stage's tasks count as maps, as reduces or as neither in a job status.
  enum class Role { kOther, kMap, kReduce };

  std::string name;
  uint32_t task_count = 0;
  bool reads_splits = false;
  uint32_t max_attempts = 0;  // Per task; 0 selects the coordinator's default.
  bool allows_speculation = true;
  Role role = Role::kOther;
  std::vector<EdgeId> in_edges;
  std::vector<EdgeId> out_edges;

  // The remaining fields are used to build the stage's tasks. The scheduler ignores them.
  std::vector<uint32_t> splits;  // The index of the split that each task reads.
  uint64_t split_bytes = 0;      // The total size of `splits`.
  uint32_t declared_index = 0;   // The index in the job's list of stages.
  uint32_t step = 0;             // In a job of steps, the index of the step.
  uint32_t round = 0;            // Starts at 1; 0 outside a loop.
  std::vector<StageId> sources;  // One stage for each source of the step.
  bool decides_loop = false;     // Whether its result decides if the loop ends.
};

// Every edge leads to a later stage. The job is done when all stages without outgoing edges are.
struct StageGraph {
  StageId Add(Stage stage);
  // Does nothing if an identical edge exists.
  void Connect(StageId from, StageId to, Edge::Kind kind);

  // Returns the stages that have an edge of `kind` to `stage`, in edge order.
  std::vector<StageId> GetProducers(StageId stage, Edge::Kind kind) const;
  // Returns the producers of the shuffle edges into `stage`, then those of the checkpoint edges.
  std::vector<StageId> GetRecordProducers(StageId stage) const;
  // Whether `stage` has an incoming, or an outgoing, shuffle edge. A stage may have both.
  bool HasShuffleInput(StageId stage) const;
  bool HasShuffleOutput(StageId stage) const;
  bool WritesCheckpoint(StageId stage) const;
  // Returns the number of producer tasks whose runs each task of `stage` fetches. They are numbered
  // from 0 across the incoming shuffle edges, in edge order, and that order breaks ties.
  uint32_t CountRunSources(StageId stage) const;

  std::vector<Stage> stages;
  std::vector<Edge> edges;
  uint32_t input_name_count = 0;  // The number of distinct input file names.
};

}  // namespace faro
