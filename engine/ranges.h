#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace faro::engine {

// Finds the range of a key among sorted boundaries, whose bytes must outlive this object.
class Ranges {
 public:
  explicit Ranges(std::vector<std::string_view> boundaries);

  // Returns the number of boundaries that are less than or equal to `key`.
  int Find(std::string_view key) const;

 private:
  std::vector<std::string_view> boundaries_;
  std::vector<uint64_t> prefixes_;
};

struct Sample {
  std::string_view key;
  double weight;  // The number of records that the sample represents.
};

// Returns up to `partitions` - 1 sample keys, or prefixes of them, which divide the total weight as
// evenly as equal keys allow.
//
// Regular samples are truncated to `prefix_size` bytes. Longer samples are additional, and only
// determine how the weight of their prefix is distributed.
std::vector<std::string> ChooseBoundaries(std::vector<Sample> samples, uint32_t partitions,
                                          size_t prefix_size = SIZE_MAX);

}  // namespace faro::engine
