#pragma once

#include <string>

#include "jobs/apply/layout.h"
#include "jobs/apply/shuffle.h"
#include "table/io/held_rows.h"

namespace faro::apply {

inline constexpr const char* kGroupsCounter = "reduce_input_groups";

// Sets the task's progress to the Partition::offset that the user's code has reached. Otherwise it
// would be what the merge has read, which for a small input and slow code is soon everything.
void ShowProgressAt(uint64_t offset);

// Reads the groups that the maps have sent to one task.
class Partition {
 public:
  Partition(JobBase& job, const Layout& layout, RawGroups& records);

  // Skips what is left of the current group. Returns false if it was the last.
  bool NextGroup();
  // Whether the group has another row.
  bool HasRow() {
    if (is_taken_) Advance();
    return is_in_group_;
  }
  // Takes that row, which lasts until the next call of any method.
  ShuffledRow TakeRow() {
    is_taken_ = true;
    ++rows_;
    return ShuffledRow::Unpack(records_.current().value);
  }
  // The packed values of the group's key, as its first row spells them.
  std::string_view key() const { return key_; }

  // About how many bytes of the task's runs come before the row that was last found.
  uint64_t offset() const { return offset_; }

  // "FILE:LINE". It reads the file up to there.
  std::string PlaceOf(Origin origin);
  // Tells the task's watchers which group the user's code has reached.
  void ShowGroup(std::string_view key);
  // Reports the groups that were read.
  void Finish();

 private:
  void Advance() {
    is_taken_ = false;
    offset_ += records_.current().key.size() + records_.current().value.size();
    has_record_ = records_.Advance();
    is_in_group_ = has_record_ && records_.current().key.starts_with(prefix_);
  }
  void EndGroup();

  JobBase& job_;
  const Layout& layout_;
  RawGroups& records_;
  table::HeldRows files_;

  bool has_record_ = false;
  bool is_taken_ = false;
  bool is_in_group_ = false;
  std::string prefix_;
  std::string key_;
  uint64_t rows_ = 0;
  uint64_t offset_ = 0;

  int64_t groups_ = 0;
  std::string largest_key_;
  uint64_t largest_rows_ = 0;
};

}  // namespace faro::apply
