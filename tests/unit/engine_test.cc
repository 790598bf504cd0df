// Sorting, spilling and merging together, against std::stable_sort.

#include <gtest/gtest.h>

#include <algorithm>

#include "common/base/scratch_directory.h"
#include "engine/map_output_writer.h"
#include "engine/merge_passes.h"
#include "tests/support/errors.h"
#include "tests/support/random.h"
#include "tests/support/runs.h"

namespace faro::engine {
namespace {

using namespace std::string_view_literals;
using test::Random;
using test::Records;

std::weak_ordering CompareByLength(std::string_view a, std::string_view b) {
  return a.size() <=> b.size();
}

std::pair<std::string, std::string> GenerateRecord(Random& random, const Config& config,
                                                   int serial) {
  if (config.key_width != 0) {
    std::string key(config.key_width, '\0');
    for (char& byte : key) byte = random.Pick("\0\x7f\x80\xff"sv);
    return {key, ""};
  }
  // Keys share prefixes of many lengths, so that ties extend past every key prefix that the engine
  // stores.
  const std::string prefix(random.Pick({0, 0, 7, 10, 11, 15, 22, 500}), 'k');
  return {prefix + random.GenerateText("\0k\xff"sv, 4),
          std::to_string(serial) + std::string(random.SampleOneIn(500) ? 20'000 : 0, 'v')};
}

struct Passes {
  uint64_t in_maps = 0;
  int in_reduces = 0;
};

void CheckOneShuffle(uint64_t seed, Passes& max_passes) {
  Random random(seed);
  Config config{MemoryPlan::FromBudget(random.Pick({16 * kKiB, 50 * kKiB, 4 * kMiB}), 0)};
  if (random.SampleOneIn(3)) config.key_width = random.GenerateInRange(1, 16);
  if (random.SampleOneIn(4)) config.comparator = CompareByLength;
  config.compresses_runs = seed % 3 == 0;
  const auto partitions = static_cast<uint32_t>(random.GenerateInRange(1, 5));
  const ScratchDirectory directory(testing::TempDir(), "faro-test-");

  std::vector<Records> expected(partitions);
  std::vector<std::vector<Run>> runs(partitions);
  int serial = 0;
  for (uint64_t map = random.GenerateInRange(1, 12); map > 0; --map) {
    const fs::path output = directory.path() / std::to_string(map);
    MapOutputWriter writer(config, partitions, output, directory.path());
    for (uint64_t count = random.GenerateBelow(random.SampleOneIn(4) ? 6000 : 300); count > 0;
         --count) {
      const auto partition = static_cast<uint32_t>(random.GenerateBelow(partitions));
      const auto& [key, value] =
          expected[partition].emplace_back(GenerateRecord(random, config, ++serial));
      writer.Add(partition, key, value);
    }
    max_passes.in_maps = std::max(max_passes.in_maps, writer.Finish().merge_passes);
    for (uint32_t partition = 0; partition < partitions; ++partition) {
      for (const RunExtent& run : ReadMapOutputIndex(File::Open(output), partition)) {
        runs[partition].push_back({output, run});
      }
    }
  }

  for (uint32_t partition = 0; partition < partitions; ++partition) {
    std::ranges::stable_sort(expected[partition], [&](const auto& a, const auto& b) {
      return config.comparator ? config.comparator(a.first, b.first) < 0 : a.first < b.first;
    });
    const MergePasses passes(runs[partition], config, directory.path() / "pass-");
    max_passes.in_reduces = std::max(max_passes.in_reduces, passes.passes());
    const ScopedPath merged(directory.path() / "merged");
    RunWriter writer(merged.path(), config);
    const RunExtent run = MergeInto(writer, passes.runs(), config);
    writer.Finish();
    ASSERT_TRUE((run.records == 0 ? Records() : test::ReadRun({merged.path(), run})) ==
                expected[partition])
        << "seed " << seed;
  }
}

TEST(Engine, EqualsAStableSort) {
  Passes max_passes;
  for (uint64_t seed = 0; seed < 120 && !HasFailure(); ++seed) CheckOneShuffle(seed, max_passes);
  EXPECT_GE(max_passes.in_maps, 2U);
  EXPECT_GE(max_passes.in_reduces, 2);
}

TEST(Engine, MergesSpillsEarlyIfTheirIndexIsLarge) {
  constexpr uint32_t kPartitions = 40'000;
  constexpr uint32_t kStride = 39;
  const Config config{MemoryPlan::FromBudget(kMiB, 0)};
  const ScratchDirectory directory(testing::TempDir(), "faro-test-");
  const fs::path output = directory.path() / "output";
  MapOutputWriter writer(config, kPartitions, output, directory.path());
  Records expected;
  for (const char letter : "abcd"sv) {
    const auto& [key, value] = expected.emplace_back("k", std::string(500, letter));
    for (uint32_t partition = 0; partition < kPartitions; partition += kStride)
      writer.Add(partition, key, value);
  }
  const MapOutputWriter::Summary summary = writer.Finish();
  EXPECT_LE(summary.spills, 16U);
  EXPECT_EQ(summary.merge_passes, 1U);
  const File file = File::Open(output);
  for (uint32_t partition = 0; partition < kPartitions; ++partition) {
    const std::vector<RunExtent> runs = ReadMapOutputIndex(file, partition);
    ASSERT_EQ(runs.size(), partition % kStride == 0 ? 1U : 0U);
    for (const RunExtent& run : runs) ASSERT_EQ(test::ReadRun({output, run}), expected);
  }
}

TEST(Engine, RejectsAnInconsistentComparator) {
  const Config config{MemoryPlan::FromBudget(kMiB, 0), 0,
                      [](std::string_view, std::string_view) { return std::weak_ordering::less; }};
  const ScratchDirectory directory(testing::TempDir(), "faro-test-");
  MapOutputWriter writer(config, 1, directory.path() / "output", directory.path());
  for (int i = 0; i < 100; ++i) writer.Add(0, std::to_string(i), "");
  EXPECT_TRUE(test::Contains(test::CatchErrorMessage([&] { writer.Finish(); }), "inconsistent"));
}

}  // namespace
}  // namespace faro::engine
