#pragma once

#include <deque>
#include <vector>

#include "engine/merge_passes.h"
#include "faro/internal/step_list.h"
#include "sdk/runtime/group_reader.h"

namespace faro::internal {

// Merges the runs of each of a step's sources, and joins the sources' groups by key.
class GroupJoin final : public JoinedGroups {
 public:
  explicit GroupJoin(TaskContext& context) : context_(context) {}

  // Call once per source, in order, before the first NextGroup. `shuffle` must outlive this object.
  void AddSource(const RawShuffle& shuffle, engine::Config config, std::vector<Run> runs);

  bool NextGroup() override;
  std::string_view first_key() const override { return first_->first_key(); }
  RawGroups* records(size_t source) override;

  // A reader that is positioned at the current group, or null if there is no current group.
  const GroupReader* current() const { return first_; }
  GroupReader& reader(size_t source) { return sources_[source].groups; }
  int merge_passes() const;
  // Releases the sources' memory and files.
  void Close() { sources_.clear(); }

 private:
  struct Source {
    Source(TaskContext& context, const RawShuffle& shuffle, engine::Config engine_config,
           std::vector<Run> runs, const fs::path& pass_prefix);

    const engine::Config config;
    const engine::MergePasses passes;
    GroupReader groups;
    bool has_group = true;   // False once the source is exhausted.
    bool is_current = true;  // Whether its group is the join's current group.
  };

  TaskContext& context_;
  std::deque<Source> sources_;
  const GroupReader* first_ = nullptr;
};

}  // namespace faro::internal
