#pragma once

#include <array>
#include <span>

#include "common/base/buffer.h"
#include "engine/merger.h"
#include "faro/raw_job.h"
#include "sdk/runtime/task_context.h"

namespace faro::internal {

// Splits the merged records of a partition into groups.
class GroupReader final : public RawGroups {
 public:
  GroupReader(const RawShuffle& shuffle, TaskContext& context, std::span<const Run> runs)
      : shuffle_(shuffle),
        latch_(context.latch),
        monitor_(context.job.group_monitor),
        merger_(runs, shuffle.compare) {
    allows_one_loop_ = context.job.options.one_loop_per_group;
    monitor_.SetKeyFormatter(shuffle.ungrouped ? nullptr : shuffle.name_group);
  }

  bool NextGroup() override;

  // The group prefix of the current group's keys. Requires RawShuffle::group_prefix.
  std::string_view prefix() const { return first_key_.substr(0, prefix_size_); }
  // Returns ", in the group 'x'" to append to an error message, or "" if the group is unknown.
  std::string FormatErrorSuffix() const;

  // Reads to the end, so that every record is verified and counted.
  void Drain();

  uint64_t groups() const { return groups_; }
  uint64_t records() const { return records_; }
  // The largest of the groups that have been read completely.
  pb::Group largest_group() const;

 private:
  bool Refill() override;
  // Merges the next batch into `pending_` if that is empty. Returns false if no records remain.
  bool FillPending();
  // Moves the leading records that satisfy `in_group` from `pending_` to `batch_`.
  void TakeWhile(const auto& in_group);

  const RawShuffle& shuffle_;
  ErrorLatch& latch_;
  GroupMonitor& monitor_;
  engine::Merger merger_;
  std::span<const RecordView> pending_;  // Records that are merged but not yet returned.
  std::array<RawRecord, 256> batch_;

  Buffer first_key_copy_;
  size_t prefix_size_ = 0;
  bool has_group_ = false;
  bool at_first_record_ = false;
  bool in_group_ = false;
  uint64_t groups_ = 0;
  uint64_t records_ = 0;
  uint64_t group_records_ = 0;
  uint64_t max_group_records_ = 0;
  size_t largest_key_size_ = 0;
  std::string largest_key_;  // Truncated to kMaxNamedKeySize bytes.
};

}  // namespace faro::internal
