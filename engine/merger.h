#pragma once

#include <span>
#include <vector>

#include "engine/config.h"
#include "engine/run_reader.h"

namespace faro::engine {

// Merges sorted runs with a loser tree. Of equal keys, the one in the earlier run comes first.
class Merger {
 public:
  Merger(std::span<const Run> runs, const KeyComparator& comparator);
  Merger(Merger&&) = delete;

  // Returns the next batch of records in order, valid until the next call. The batch is empty once
  // all runs are exhausted.
  std::span<const RecordView> Next();

 private:
  // A run's index and the first 16 bytes of its current key, which decide most comparisons. With a
  // custom comparator, `high` and `low` are 0, and BreakTie decides every comparison.
  struct TreeEntry {
    uint64_t high;
    uint64_t low;
    uint64_t run;
  };

  TreeEntry MakeTreeEntry(uint64_t run, const RecordView& record) const;
  TreeEntry LoadBlock(uint64_t run);
  bool IsOrderedBefore(const TreeEntry& a, const TreeEntry& b) const;
  bool BreakTie(uint64_t a, uint64_t b) const;
  // Builds the loser tree below `node`, and returns the subtree's smallest entry.
  TreeEntry BuildSubtree(size_t node);
  // Updates the path from the leaf of `winner`, the previous minimum with its next key, to the
  // root. Returns the index of the run that now has the smallest key.
  uint64_t ReplayTournament(TreeEntry winner);

  const KeyComparator& comparator_;
  RunFiles files_;
  std::vector<RunReader> readers_;
  std::vector<uint8_t> exhausted_;
  // Node n has children 2n and 2n + 1, and run r is leaf readers_.size() + r.
  std::vector<TreeEntry> losers_;
  uint64_t winner_ = 0;
  bool winner_needs_block_ = false;
  std::vector<RecordView> batch_;
};

}  // namespace faro::engine
