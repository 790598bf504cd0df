#include "common/output/staging.h"

#include <fmt/core.h>

#include <algorithm>

namespace faro {

std::string GetStagingName(const pb::JobPlan& plan) { return ".faro-" + plan.spec().id(); }

fs::path GetAttemptPath(const pb::JobPlan& plan, uint64_t attempt) {
  return fs::path(plan.staging()) / fmt::format("{}{}", kAttemptPrefix, attempt);
}

bool IsCheckpointedLoop(const pb::Step& step) {
  return step.kind() == pb::Step::LOOP && step.checkpoint_every() > 0 &&
         step.checkpoint_every() < step.rounds();
}

bool MayWriteCheckpoints(const pb::JobPlan& plan) {
  return std::ranges::any_of(plan.spec().description().steps(), IsCheckpointedLoop);
}

bool IsCheckpointPath(const pb::JobPlan& plan, const fs::path& path) {
  const fs::path directory = path.parent_path();
  return !plan.staging().empty() && directory.parent_path() == plan.staging() &&
         directory.filename().native().starts_with(kAttemptPrefix) &&
         path.filename() == kCheckpointName;
}

}  // namespace faro
