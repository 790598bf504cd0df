// Single-threaded microbenchmarks of the engine's inner loops.

#include <benchmark/benchmark.h>
#include <fmt/core.h>
#include <unistd.h>

#include <random>

#include "common/base/directory.h"
#include "engine/map_output_writer.h"
#include "engine/merger.h"
#include "faro/csv.h"
#include "faro/fields.h"
#include "faro/output.h"

namespace faro {
namespace {

constexpr int64_t kRecords = 1'000'000;

struct Shape {
  uint16_t key_size;
  size_t value_size;
};
constexpr Shape kPair = {8, 0};
constexpr Shape kRow = {29, 72};

std::vector<int32_t> GenerateRandomNumbers(size_t count) {
  std::mt19937 rng(1);
  std::vector<int32_t> numbers(count);
  for (int32_t& number : numbers) number = static_cast<int32_t>(rng());
  return numbers;
}

std::string GenerateRandomLines(std::string_view format) {
  std::string text;
  for (const int32_t number : GenerateRandomNumbers(kRecords))
    text += fmt::format(fmt::runtime(format), number % 1'000'000, number);
  return text;
}

// Measures `pass`, which processes kRecords records per call.
void MeasurePass(benchmark::State& state, const auto& pass) {
  while (state.KeepRunning()) pass();
  state.SetItemsProcessed(state.iterations() * kRecords);
}

void ParsePairs(benchmark::State& state) {
  const std::string text = GenerateRandomLines("{} {}\n");
  std::vector<std::string_view> lines;
  for (const std::string_view line : Fields(text, '\n')) lines.push_back(line);
  MeasurePass(state, [&] {
    for (const std::string_view line : lines)
      benchmark::DoNotOptimize(TryParse<int32_t, int32_t>(line));
  });
}

void ParseCsv(benchmark::State& state) {
  struct Bytes : ByteStream {
    explicit Bytes(std::string_view all) : remaining(all) {}
    size_t Read(std::span<char> buffer) override {
      const size_t count = remaining.copy(buffer.data(), buffer.size());
      remaining.remove_prefix(count);
      return count;
    }
    std::string_view remaining;
  };
  const std::string text =
      GenerateRandomLines("u{0},2024-01-01T00:00:00,\"https://shop.example/p/{1}\",{0}\n");
  MeasurePass(state, [&] {
    for (const CsvRow& row : CsvReader(std::make_unique<Bytes>(text), {.delimiter = ','}, {}))
      benchmark::DoNotOptimize(row[1]);
  });
}

// Random records, and a file for their runs.
class Spiller {
 public:
  explicit Spiller(Shape shape)
      : shape_(shape),
        config_{engine::MemoryPlan::FromBudget(256 * kMiB, kMiB),
                shape.value_size == 0 ? shape.key_size : uint16_t{0}},
        directory_(fs::temp_directory_path() / fmt::format("faro-kernels-{}", getpid())) {
    MakeDirectory(directory_.path());
  }

  // Sorts the records, and distributes them round-robin over `run_count` runs.
  void Spill(uint32_t run_count) const {
    fs::remove(path());
    engine::MapOutputWriter writer(config_, run_count, path(), directory_.path());
    for (int64_t i = 0; i < kRecords; ++i) {
      const char* const bytes = reinterpret_cast<const char*>(&numbers_[i]);
      writer.Add(i % run_count, {bytes, shape_.key_size}, {bytes, shape_.value_size});
    }
    writer.Finish();
  }

  fs::path path() const { return directory_.path() / "runs"; }

 private:
  Shape shape_;
  engine::Config config_;
  ScopedPath directory_;
  std::vector<int32_t> numbers_ = GenerateRandomNumbers(kRecords + 100);
};

void SortAndSpill(benchmark::State& state, Shape shape) {
  const Spiller spiller(shape);
  MeasurePass(state, [&] { spiller.Spill(1); });
}

void Merge(benchmark::State& state, Shape shape) {
  const Spiller spiller(shape);
  const auto run_count = static_cast<uint32_t>(state.range());
  spiller.Spill(run_count);
  std::vector<Run> runs;
  for (uint32_t partition = 0; partition < run_count; ++partition) {
    for (const RunExtent& run : ReadMapOutputIndex(File::Open(spiller.path()), partition))
      runs.push_back({spiller.path(), run});
  }
  const engine::KeyComparator byte_comparator;
  MeasurePass(state, [&] {
    for (engine::Merger merger(runs, byte_comparator); !merger.Next().empty();)
      benchmark::ClobberMemory();
  });
}

class DiscardedOutput final : public Output {
 public:
  DiscardedOutput() : Output("\t"), buffer_(256 * kKiB + kBufferPadding) {
    next_ = buffer_.data();
    end_ = next_ + buffer_.size() - kBufferPadding;
  }
  void StartFile(std::string_view /*name*/) override {}

 private:
  void Flush(std::string_view /*more*/) override {
    benchmark::DoNotOptimize(next_ = buffer_.data());
  }

  Buffer buffer_;
};

void WritePairs(benchmark::State& state) {
  const std::vector<int32_t> numbers = GenerateRandomNumbers(kRecords);
  DiscardedOutput out;
  MeasurePass(state, [&] {
    for (const int32_t number : numbers) out.Row(number >> 11, number);
  });
}

BENCHMARK(ParsePairs);
BENCHMARK(ParseCsv);
BENCHMARK_CAPTURE(SortAndSpill, pairs, kPair);
BENCHMARK_CAPTURE(SortAndSpill, rows, kRow);
BENCHMARK_CAPTURE(Merge, pairs, kPair)->Arg(4)->Arg(64);
BENCHMARK_CAPTURE(Merge, rows, kRow)->Arg(4)->Arg(64);
BENCHMARK(WritePairs);

}  // namespace
}  // namespace faro
