#include "sdk/runtime/group_join.h"

#include <fmt/core.h>

namespace faro::internal {

GroupJoin::Source::Source(TaskContext& context, const RawShuffle& shuffle,
                          engine::Config engine_config, std::vector<Run> runs,
                          const fs::path& pass_prefix)
    : config(std::move(engine_config)),
      passes(std::move(runs), config, pass_prefix),
      groups(shuffle, context, passes.runs()) {}

void GroupJoin::AddSource(const RawShuffle& shuffle, engine::Config config, std::vector<Run> runs) {
  const fs::path prefix =
      fs::path(context_.task.scratch_directory()) / fmt::format("source-{}-pass-", sources_.size());
  sources_.emplace_back(context_, shuffle, std::move(config), std::move(runs), prefix);
}

bool GroupJoin::NextGroup() {
  first_ = nullptr;
  for (Source& source : sources_) {
    if (source.is_current) source.has_group = source.groups.NextGroup();
    if (source.has_group && (first_ == nullptr || source.groups.prefix() < first_->prefix()))
      first_ = &source.groups;
  }
  for (Source& source : sources_) {
    source.is_current = &source.groups == first_ ||
                        (source.has_group && source.groups.prefix() == first_->prefix());
  }
  // Another source may have advanced and reported a later group. All sources format group names
  // alike.
  if (first_ != nullptr) context_.job.group_monitor.StartGroup(first_->first_key());
  return first_ != nullptr;
}

RawGroups* GroupJoin::records(size_t source) {
  return sources_[source].is_current ? &sources_[source].groups : nullptr;
}

int GroupJoin::merge_passes() const {
  int passes = 0;
  for (const Source& source : sources_) passes += source.passes.passes();
  return passes;
}

}  // namespace faro::internal
