// The two stages before the maps: a prescan of each split, and the plan computed from all prescans.
//
// Samples are the keys that the map function emits for windows at fixed offsets in each file, so
// they depend on the input's bytes and not on its splits. For the same reason the function is
// called once per window: neither an exception nor the function's state may affect the next window.
//
// Only a prefix of each key is retained. Because many keys may share a prefix, some are also
// sampled at greater length: the longer the keys, the fewer such samples.

#include <algorithm>
#include <cmath>

#include "common/base/bytes.h"
#include "common/base/error.h"
#include "common/base/hash.h"
#include "common/fs/decompress.h"
#include "engine/ranges.h"
#include "sdk/runtime/split_reader.h"

namespace faro::internal {
namespace {

constexpr uint64_t kWindowSize = 4 * kKiB;
constexpr uint64_t kKeysPerWindow = 16;
constexpr uint64_t kTotalPrefixBytes = 4 * kMiB;
constexpr uint64_t kTotalLongKeyBytes = 8 * kMiB;
constexpr size_t kMaxSampledKeySize = 16 * kKiB;
constexpr uint64_t kMaxLeadingKeys = 200'000;

// Returns 64 windows per range for few ranges, and at least two per range for very many.
uint64_t ComputeWindowCount(const pb::Task& task) {
  const uint64_t ranges = task.partitions();
  const uint64_t max_windows = std::clamp<uint64_t>(2 * ranges, 8192, 65536);
  return std::clamp<uint64_t>(64 * ranges, 256, max_windows);
}

size_t ComputePrefixSize(const pb::Task& task) {
  return std::max<uint64_t>(64, kTotalPrefixBytes / ComputeWindowCount(task) / kKeysPerWindow);
}

// Maps `hash` to a value from 0 to 1, which is the same in every task.
double HashToUnitInterval(uint64_t hash) { return std::ldexp(static_cast<double>(hash), -64); }

// Retains every nth key of a window, where n is `interval_`.
class SystematicSample {
 public:
  void Add(std::string_view key) {
    if (seen_count_++ % interval_ != 0) return;
    keys_.emplace_back(key);
    bytes_ += key.size();
  }

  // Doubles `interval_`, and discards every second retained key.
  void DoubleInterval() {
    const size_t retained_count = (keys_.size() + 1) / 2;
    for (size_t i = 1; i < retained_count; ++i) keys_[i] = std::move(keys_[2 * i]);
    keys_.resize(retained_count);
    interval_ *= 2;
    bytes_ = 0;
    for (const std::string& key : keys_) bytes_ += key.size();
  }

  std::vector<std::string>& keys() { return keys_; }
  uint64_t bytes() const { return bytes_; }
  // The number of input keys that each retained key represents.
  double weight() const {
    return static_cast<double>(seen_count_) / static_cast<double>(keys_.size());
  }

 private:
  uint64_t seen_count_ = 0;
  uint64_t interval_ = 1;
  uint64_t bytes_ = 0;
  std::vector<std::string> keys_;
};

// Thrown to stop the map function, which has no other means of cancellation.
struct SampleIsComplete : std::exception {};

class Sampler final : public RawEmitter {
 public:
  explicit Sampler(TaskContext& context)
      : RawEmitter(1, nullptr),
        context_(context),
        window_count_(ComputeWindowCount(context.task)),
        stride_(std::max(kWindowSize, context.task.input_bytes() / window_count_)),
        prefix_size_(ComputePrefixSize(context.task)) {
    for (const pb::FileRange& file_range : context.task.file_ranges()) AddWindows(file_range);
  }

  void Run() {
    for (const pb::FileRange& window : windows_) {
      StartWindow(window);
      MapWindow();
      EndWindow();
    }
  }

  void Emit(int /*partition*/, std::string_view key, std::string_view /*value*/) override {
    if (++keys_seen_ > kMaxLeadingKeys && context_.task.samples_only_start())
      throw SampleIsComplete();
    key = GetPartitionPrefix(key);
    prefixes_.Add(key.substr(0, prefix_size_));
    if (prefixes_.keys().size() == 2 * kKeysPerWindow * (1 + window_->length() / stride_)) {
      prefixes_.DoubleInterval();
    }
    if (key.size() <= prefix_size_) return;
    long_keys_.Add(key.substr(0, kMaxSampledKeySize));
    const bool has_too_many =
        long_keys_.keys().size() > 2 * prefixes_.keys().size() ||
        static_cast<double>(long_keys_.bytes()) > 2 * (long_key_bytes_ + kMaxSampledKeySize);
    if (has_too_many) long_keys_.DoubleInterval();
  }

 private:
  void StartWindow(const pb::FileRange& window) {
    window_ = &window;
    const bool is_whole_file = IsCompressed(window.file().name());
    window_weight_ = is_whole_file ? 1 / ComputeSampleProbability(window.file())
                                   : static_cast<double>(stride_) / kWindowSize;
    const double share = static_cast<double>(window.length()) * window_weight_ /
                         static_cast<double>(context_.task.input_bytes() + 1);
    long_key_bytes_ = std::min(share, 1.0) * kTotalLongKeyBytes;
    prefixes_ = {};
    long_keys_ = {};
  }

  void MapWindow() {
    SplitReader::List file_ranges;
    *file_ranges.Add() = *window_;
    try {
      SplitReader(context_, file_ranges, true).Map(*this);
    } catch (const std::exception&) {
      // Either the sample is complete, or the input is invalid. In the latter case the maps
      // encounter the same error, and report its first occurrence.
      ClearBadInputError();
    }
  }

  // Clears a latched kBadInput error. Any other read error may be transient, so it fails the
  // attempt instead of changing the sample.
  void ClearBadInputError() {
    try {
      context_.latch.Rethrow();
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kBadInput) throw;
      context_.latch = {};
    }
  }

  // Returns the prefix of `key` such that keys with the same prefix must be in the same range.
  std::string_view GetPartitionPrefix(std::string_view key) const {
    const RawShuffle& shuffle = context_.job.shuffle;
    if (shuffle.ranges != RawShuffle::Ranges::kBetweenGroups) return key;
    if (shuffle.partition_prefix) return key.substr(0, shuffle.partition_prefix(key));
    if (shuffle.group_prefix) return key.substr(0, shuffle.group_prefix(key));
    return key;
  }

  // Returns the probability of sampling the compressed `file`, which is a single window. Of very
  // many files only some are read, so that the sample does not grow with the file count.
  double ComputeSampleProbability(const pb::InputFile& file) const {
    constexpr double kFilesPerWindow = 8;
    const double share =
        static_cast<double>(file.size() + 1) / static_cast<double>(context_.task.input_bytes() + 1);
    return std::min(1.0, share * kFilesPerWindow * static_cast<double>(window_count_));
  }

  void AddWindows(const pb::FileRange& file_range) {
    if (IsCompressed(file_range.file().name())) {
      const double random_value =
          HashToUnitInterval(HashBytes(ViewAsBytes(file_range.file().index())));
      if (random_value < ComputeSampleProbability(file_range.file())) *windows_.Add() = file_range;
      return;
    }
    // Each file has its own pseudorandom phase, so that small files are sampled without bias.
    const uint64_t phase = HashBytes(ViewAsBytes(file_range.file().index())) % stride_;
    const uint64_t first = file_range.offset() - std::min(file_range.offset(), phase);
    for (uint64_t end = phase + first / stride_ * stride_;; end += stride_) {
      const uint64_t begin = end - std::min(end, kWindowSize);
      if (begin >= file_range.offset() + file_range.length()) return;
      if (begin < file_range.offset()) continue;
      pb::FileRange& window = *windows_.Add();
      *window.mutable_file() = file_range.file();
      window.set_offset(begin);
      window.set_length(std::min(end, file_range.file().size()) - begin);
    }
  }

  void EndWindow() {
    for (std::string& prefix : prefixes_.keys()) AddSample(std::move(prefix), prefixes_.weight());
    if (long_keys_.bytes() == 0) return;

    // Systematic sampling from a random start gives each key the same probability.
    const double probability =
        std::min(1.0, long_key_bytes_ / static_cast<double>(long_keys_.bytes()));
    double accumulator =
        HashToUnitInterval(HashBytes(ViewAsBytes(window_->offset()), window_->file().index()));
    for (std::string& key : long_keys_.keys()) {
      accumulator += probability;
      if (accumulator < 1) continue;
      accumulator -= 1;
      AddSample(std::move(key), long_keys_.weight() / probability);
    }
  }

  void AddSample(std::string key, double weight_in_window) {
    pb::Sample& sample = *context_.result.add_samples();
    sample.set_key(std::move(key));
    sample.set_weight(weight_in_window * window_weight_);
  }

  TaskContext& context_;
  uint64_t window_count_;
  uint64_t stride_;
  size_t prefix_size_;
  SplitReader::List windows_;

  const pb::FileRange* window_ = nullptr;
  double window_weight_ = 0;   // The inverse of the window's sampling probability.
  double long_key_bytes_ = 0;  // The window's share of kTotalLongKeyBytes.
  uint64_t keys_seen_ = 0;
  SystematicSample prefixes_;
  SystematicSample long_keys_;
};

}  // namespace

void RunPrescanTask(TaskContext& context) {
  if (context.job.prescan) {
    for (SplitReader split(context, context.task.file_ranges());
         const FileRange& file_range : split) {
      context.result.add_range_metadata_list(context.job.prescan(file_range));
    }
  }
  if (context.job.shuffle.ranges != RawShuffle::Ranges::kNone && context.task.partitions() > 1) {
    Sampler(context).Run();
  }
}

void RunPlanTask(TaskContext& context) {
  std::vector<std::string> range_metadata_list;
  std::vector<engine::Sample> samples;
  for (const pb::TaskResult& prescan_result : context.task.split_results()) {
    range_metadata_list.insert(range_metadata_list.end(),
                               prescan_result.range_metadata_list().begin(),
                               prescan_result.range_metadata_list().end());
    for (const pb::Sample& sample : prescan_result.samples())
      samples.push_back({sample.key(), sample.weight()});
  }
  pb::Plan& plan = *context.result.mutable_plan();
  if (context.job.plan) plan.set_text(context.job.plan(range_metadata_list));
  for (std::string& range_metadata : range_metadata_list)
    context.result.add_range_metadata_list(std::move(range_metadata));
  for (std::string& boundary : engine::ChooseBoundaries(
           std::move(samples), context.task.partitions(), ComputePrefixSize(context.task))) {
    plan.add_boundaries(std::move(boundary));
  }
}

}  // namespace faro::internal
