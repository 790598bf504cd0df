#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "coordinator/core/events.h"

namespace faro::coordinator {

// One shuffle edge: the runs that its consumers can currently fetch. All consumers read one log of
// registrations, each with its own cursor, so the exchange has no per-consumer state.
class Exchange {
 public:
  struct Registration {
    // Increases with each registration in the job, so one cursor serves all the shuffles into a
    // stage.
    uint64_t serial;
    TaskId producer;
    MapOutput output;
  };

  // The consumers number the producer's tasks as run sources, starting at `first_source`.
  Exchange(StageId producer, uint32_t task_count, uint32_t first_source)
      : producer_(producer), task_count_(task_count), first_source_(first_source) {}

  // Adding the same `output` again makes consumers that failed to fetch it retry.
  void Add(uint32_t task, AttemptId output, uint64_t serial);
  void Remove(AttemptId output) { registered_outputs_.erase(output); }
  void Clear();

  // Returns the first `max_count` registrations after the serial number `cursor` that are still
  // valid.
  std::vector<Registration> ListRegistrationsAfter(uint64_t cursor, size_t max_count) const;
  // Returns the task that wrote `output`, if it is registered.
  std::optional<TaskId> Find(AttemptId output) const;

  StageId producer() const { return producer_; }
  bool complete() const { return registered_outputs_.size() == task_count_; }

 private:
  StageId producer_;
  uint32_t task_count_;
  uint32_t first_source_;
  // Maps each output to its task index. A task has at most one entry.
  absl::flat_hash_map<AttemptId, uint32_t> registered_outputs_;
  std::vector<Registration> log_;
};

}  // namespace faro::coordinator
