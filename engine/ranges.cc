#include "engine/ranges.h"

#include <algorithm>
#include <array>
#include <span>

#include "common/base/bytes.h"

namespace faro::engine {
namespace {

uint64_t LoadKeyPrefix(std::string_view key) {
  if (key.size() >= 8) return LoadPrefix(key.data(), 8);
  std::array<char, 8> padded{};
  key.copy(padded.data(), key.size());
  return LoadPrefix(padded.data(), 8);
}

double SumWeights(std::span<const Sample> samples) {
  double weight = 0;
  for (const Sample& sample : samples) weight += sample.weight;
  return weight;
}

// Moves the weight of each prefix of `prefix_size` bytes to the longer keys that start with it, if
// any. `samples` must be sorted.
void DistributePrefixWeights(std::vector<Sample>& samples, size_t prefix_size) {
  for (auto first = samples.begin(); first != samples.end();) {
    const std::string_view key_prefix = first->key.substr(0, prefix_size);
    const auto longer = std::find_if(
        first, samples.end(), [&](const Sample& sample) { return sample.key != key_prefix; });
    const auto end = std::find_if(longer, samples.end(), [&](const Sample& sample) {
      return sample.key.substr(0, prefix_size) != key_prefix;
    });
    if (longer != end) {
      const double scale = SumWeights({first, longer}) / SumWeights({longer, end});
      for (Sample& sample : std::span(first, longer)) sample.weight = 0;
      for (Sample& sample : std::span(longer, end)) sample.weight *= scale;
    }
    first = end;
  }
  std::erase_if(samples, [](const Sample& sample) { return sample.weight == 0; });
}

}  // namespace

Ranges::Ranges(std::vector<std::string_view> boundaries) : boundaries_(std::move(boundaries)) {
  for (const std::string_view boundary : boundaries_) prefixes_.push_back(LoadKeyPrefix(boundary));
}

int Ranges::Find(std::string_view key) const {
  const uint64_t prefix = LoadKeyPrefix(key);
  // The comparison's result is unpredictable, so this binary search is branchless.
  int low = 0;
  for (int count = static_cast<int>(boundaries_.size()); count > 0; count /= 2) {
    const int middle = low + count / 2;
    const bool above =
        prefixes_[middle] != prefix ? prefixes_[middle] < prefix : boundaries_[middle] <= key;
    low += (count - count / 2) & -static_cast<int>(above);
  }
  return low;
}

std::vector<std::string> ChooseBoundaries(std::vector<Sample> samples, uint32_t partitions,
                                          size_t prefix_size) {
  // Also sorts by weight, so that the floating-point sums do not depend on the input order.
  std::ranges::sort(samples, {},
                    [](const Sample& sample) { return std::pair(sample.key, sample.weight); });
  DistributePrefixWeights(samples, prefix_size);
  double remaining = SumWeights(samples);

  std::vector<std::string> boundaries;
  double partition_weight = 0;  // The weight assigned to the current partition.
  std::string_view previous;
  for (auto next = samples.begin(); next != samples.end() && boundaries.size() + 1 < partitions;) {
    const std::string_view key = next->key;
    double weight = 0;
    for (; next != samples.end() && next->key == key; ++next) weight += next->weight;
    const double share = remaining / static_cast<double>(partitions - boundaries.size());
    if (partition_weight > 0 && partition_weight + weight / 2 > share) {
      // Every task receives the boundaries, so each is truncated to the length that it needs.
      const size_t common_prefix_size = std::ranges::mismatch(key, previous).in1 - key.begin();
      boundaries.emplace_back(key.substr(0, std::max(common_prefix_size + 1, prefix_size)));
      remaining -= partition_weight;
      partition_weight = 0;
    }
    partition_weight += weight;
    previous = key;
  }
  return boundaries;
}

}  // namespace faro::engine
