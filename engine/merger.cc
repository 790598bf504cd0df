#include "engine/merger.h"

#include <algorithm>
#include <utility>

namespace faro::engine {
namespace {

constexpr size_t kBatchSize = 256;

}  // namespace

Merger::Merger(std::span<const Run> runs, const KeyComparator& comparator)
    : comparator_(comparator), exhausted_(runs.size()), losers_(runs.size()), batch_(kBatchSize) {
  readers_.reserve(runs.size());
  for (const Run& run : runs) readers_.emplace_back(run, files_);
  if (!runs.empty()) winner_ = BuildSubtree(1).run;
}

inline Merger::TreeEntry Merger::MakeTreeEntry(uint64_t run, const RecordView& record) const {
  if (comparator_) return {0, 0, run};
  return {LoadPrefix(record.data, record.key_size),
          LoadPrefix(record.data + 8, std::max(record.key_size, 8U) - 8), run};
}

inline bool Merger::IsOrderedBefore(const TreeEntry& a, const TreeEntry& b) const {
  if (((a.high ^ b.high) | (a.low ^ b.low)) == 0) [[unlikely]]
    return BreakTie(a.run, b.run);
  return (__uint128_t{a.high} << 64 | a.low) < (__uint128_t{b.high} << 64 | b.low);
}

[[gnu::always_inline]] inline uint64_t Merger::ReplayTournament(TreeEntry winner) {
  TreeEntry* const losers = losers_.data();
  for (size_t node = (exhausted_.size() + winner.run) / 2; node > 0; node /= 2) {
    // The comparison's result is unpredictable, so the swap is branchless.
    TreeEntry& loser = losers[node];
    const auto swap_if_less = [mask = -uint64_t{IsOrderedBefore(loser, winner)}](uint64_t& a,
                                                                                 uint64_t& b) {
      const uint64_t difference = (a ^ b) & mask;
      a ^= difference;
      b ^= difference;
    };
    swap_if_less(loser.high, winner.high);
    swap_if_less(loser.low, winner.low);
    swap_if_less(loser.run, winner.run);
  }
  return winner.run;
}

std::span<const RecordView> Merger::Next() {
  if (readers_.empty()) return {};
  if (std::exchange(winner_needs_block_, false)) winner_ = ReplayTournament(LoadBlock(winner_));
  uint64_t winner = winner_;
  if (exhausted_[winner] != 0) return {};

  size_t count = 0;
  while (count < kBatchSize) {
    RunReader& reader = readers_[winner];
    // Copies field by field: the fields were just stored, so one wide load would stall store
    // forwarding.
    const auto [data, key_size, value_size] = reader.record();
    batch_[count++] = {data, key_size, value_size};
    if (!reader.NextInBlock()) {
      // Loading the next block would overwrite records of this batch.
      winner_needs_block_ = true;
      break;
    }
    winner = ReplayTournament(MakeTreeEntry(winner, reader.record()));
  }
  winner_ = winner;
  return std::span(batch_).first(count);
}

Merger::TreeEntry Merger::LoadBlock(uint64_t run) {
  exhausted_[run] = !readers_[run].NextBlock();
  return exhausted_[run] != 0 ? TreeEntry{UINT64_MAX, UINT64_MAX, run}
                              : MakeTreeEntry(run, readers_[run].record());
}

bool Merger::BreakTie(uint64_t a, uint64_t b) const {
  if (exhausted_[a] != 0 || exhausted_[b] != 0) return exhausted_[a] < exhausted_[b];
  const std::string_view key_a = readers_[a].record().key();
  const std::string_view key_b = readers_[b].record().key();
  const std::weak_ordering order = comparator_ ? comparator_(key_a, key_b) : key_a <=> key_b;
  return order != 0 ? order < 0 : a < b;
}

Merger::TreeEntry Merger::BuildSubtree(size_t node) {
  if (node >= losers_.size()) return LoadBlock(node - losers_.size());
  const TreeEntry left = BuildSubtree(2 * node);
  const TreeEntry right = BuildSubtree(2 * node + 1);
  const bool left_wins = IsOrderedBefore(left, right);
  losers_[node] = left_wins ? right : left;
  return left_wins ? left : right;
}

}  // namespace faro::engine
