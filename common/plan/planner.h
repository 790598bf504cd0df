#pragma once

#include <functional>

#include "common/fs/file_system.h"
#include "common/output/committer.h"
#include "proto/journal.pb.h"

namespace faro {

// The resources from which a job's defaults are derived.
struct Capacity {
  struct Worker {
    std::string host;
    uint32_t slots;
    uint64_t scratch_free;
  };
  uint32_t slots;
  uint64_t memory_per_slot;  // The minimum over all workers.
  std::vector<Worker> workers;
};

// The planner's inputs, which describe where a job runs: on a cluster, or in one process.
struct PlannerContext {
  Capacity capacity;
  FileSystem& files;
  const Committer& committer;
  std::string spool;  // The directory for output that goes to stdout.
  // Throws kNotFound if `digest` is unknown.
  std::function<std::string(const std::string& digest)> get_upload_path;
  std::stop_token stop;
  bool may_join_parts_early = false;  // The job is never resumed, and can have a PartJoiner.
};

// Lists and splits a job's input, checks its output and resolves every default. Changes nothing on
// disk.
pb::JobPlan PlanJob(const pb::JobSpec& spec, const PlannerContext& context);

// Adds to a `plan` from a journal of format 1 the splits that its coordinator used.
void UpgradePlan(pb::JobPlan& plan);

// The digests of the uploads that the job uses.
std::vector<std::string> ListUploadDigests(const pb::JobSpec& spec);

// Returns a warning if a host may lack the scratch space for its share of the job, or else "".
std::string FormatScratchWarning(const pb::JobPlan& plan, const Capacity& capacity);

}  // namespace faro
