#pragma once

#include <optional>
#include <vector>

#include "table/io/command.h"

namespace faro::sort {

struct Options {
  // Reads the command line, and tells the command what it reads and what form its output has.
  explicit Options(table::Command& command);

  table::Input& input;
  std::vector<table::Slot> keys;

  size_t group_keys = 1;
  std::optional<uint64_t> top;
  bool unique = false;
  bool later_tie_first = false;

  bool check = false;
  bool has_parts = false;
  bool file_per_group = false;

  bool filters() const { return top || unique; }
  // Of each group.
  bool keeps_one() const { return top == 1 || (unique && group_keys == keys.size()); }
  // Whether a group must reach one reducer whole.
  bool needs_groups() const { return filters() || has_parts || file_per_group; }

 private:
  void ReadGrouping(JobBase& job);
  void ReadOutput(table::Command& command);
};

}  // namespace faro::sort
