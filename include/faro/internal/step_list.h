#pragma once

// The type-erased steps of a job, which faro/steps.h passes to the library.

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "faro/raw_job.h"

namespace faro::internal {

// A merge join of the groups of all of a step's sources, in key order.
class JoinedGroups {
 public:
  // Moves to the next group that any source has. Returns false if there is none.
  virtual bool NextGroup() = 0;
  // The key of one record of the current group.
  virtual std::string_view first_key() const = 0;
  // The current group's records in the source at index `source`, or null if that source has none.
  virtual RawGroups* records(size_t source) = 0;

 protected:
  ~JoinedGroups() = default;
};

// Mirrors pb::Step.
struct Step {
  enum class Kind { kMap, kReduce, kWrite, kLoop };

  Kind kind;
  std::string name;
  std::string input;
  std::vector<uint32_t> sources;
  RawShuffle shuffle;  // For the records that this step emits.
  std::function<void(JoinedGroups&, RawEmitter&)> reduce;
  std::function<void(JoinedGroups&, Output&)> write;

  uint32_t last_step = 0;
  uint32_t rounds = 0;
  uint32_t checkpoint_every = 0;
  std::function<bool()> until;
  bool requires_condition = false;
};

struct TotalState;

}  // namespace faro::internal
