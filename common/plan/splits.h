#pragma once

#include <cstdint>
#include <string_view>

#include "common/fs/decompress.h"
#include "proto/journal.pb.h"

namespace faro {

inline constexpr int kMaxSplits = 1'000'000;

// StartSplit and AddRange append a split to `plan`, and a range to its last split. Parts are
// numbered in input order.
void StartSplit(pb::JobPlan& plan);
void AddRange(pb::JobPlan& plan, uint32_t file, uint64_t offset, uint64_t length);

// Divides the files of `plan`, in order, into splits of its split size. Small files share a split,
// and a file whose name satisfies `is_unsplittable` is never divided. Throws kBadInput if more than
// kMaxSplits are needed.
void CreateSplits(pb::JobPlan& plan, bool (*is_unsplittable)(std::string_view name) = IsCompressed);

}  // namespace faro
