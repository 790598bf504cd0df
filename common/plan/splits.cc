#include "common/plan/splits.h"

#include <algorithm>

#include "common/base/error.h"
#include "common/base/text.h"

namespace faro {
namespace {

// Keeps an assignment small, and spreads the cost of opening many tiny files.
constexpr int kMaxFilesPerSplit = 500;

}  // namespace

void StartSplit(pb::JobPlan& plan) {
  uint32_t ranges_before = 0;
  if (!plan.splits().empty()) {
    const pb::Split& last = *plan.splits().rbegin();
    ranges_before = last.first_range() + last.ranges_size();
  }
  pb::Split& split = *plan.add_splits();
  split.set_first_range(ranges_before);
  split.set_number(plan.splits_size() - 1);
}

void AddRange(pb::JobPlan& plan, uint32_t file, uint64_t offset, uint64_t length) {
  pb::Split::Range& range = *plan.mutable_splits()->rbegin()->add_ranges();
  range.set_file(file);
  range.set_offset(offset);
  range.set_length(length);
}

void CreateSplits(pb::JobPlan& plan, bool (*is_unsplittable)(std::string_view name)) {
  const uint64_t split_size = plan.spec().split_size();
  uint64_t remaining_capacity = 0;  // The bytes that still fit in the last split.
  for (int index = 0; index < plan.files_size(); ++index) {
    const pb::InputFile& file = plan.files(index);
    const bool is_single_range = is_unsplittable(file.name());
    if (index > 0 && file.input() != plan.files(index - 1).input()) remaining_capacity = 0;
    if (is_single_range && file.size() > remaining_capacity) remaining_capacity = 0;

    uint64_t offset = 0;
    do {
      if (remaining_capacity == 0 || plan.splits().rbegin()->ranges_size() == kMaxFilesPerSplit) {
        if (plan.splits_size() == kMaxSplits) {
          throw Error(ErrorKind::kBadInput,
                      "splits of {} would make more than {} map tasks; raise --split-size",
                      FormatSize(split_size), kMaxSplits);
        }
        StartSplit(plan);
        remaining_capacity = split_size;
      }
      const uint64_t length =
          is_single_range ? file.size() : std::min(remaining_capacity, file.size() - offset);
      AddRange(plan, index, offset, length);
      offset += length;
      remaining_capacity -= std::min(remaining_capacity, length);
    } while (offset < file.size());
  }
}

}  // namespace faro
