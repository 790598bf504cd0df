#include "common/plan/hadoop_rules.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "common/base/error.h"
#include "common/fs/decompress.h"
#include "common/fs/line_reader.h"
#include "common/ipc/proto_conversions.h"
#include "common/plan/splits.h"

namespace faro {
namespace {

void AddHadoopSplit(pb::JobPlan& plan, const pb::InputFile& file, uint64_t start, uint64_t end) {
  if (plan.hadoop_splits_size() == kMaxSplits) {
    throw Error(ErrorKind::kBadInput, "the input would make more than {} map tasks", kMaxSplits);
  }
  pb::HadoopSplit& split = *plan.add_hadoop_splits();
  split.set_file(file.index());
  split.set_start(start);
  split.set_length(end - start);
}

void SplitBySize(pb::JobPlan& plan, const pb::InputFile& file, uint64_t size) {
  constexpr double kSlop = 1.1;  // The last split may be larger by this factor.
  uint64_t start = 0;
  for (; static_cast<double>(file.size() - start) / static_cast<double>(size) > kSlop;
       start += size) {
    AddHadoopSplit(plan, file, start, start + size);
  }
  AddHadoopSplit(plan, file, start, file.size());
}

void SplitByLines(pb::JobPlan& plan, const pb::InputFile& file, uint64_t lines_per_split,
                  FileSystem& files) {
  if (!IsLocalPath(file.path()) || IsCompressed(file.name())) {
    throw Error(ErrorKind::kUsage, "{}: NLineInputFormat reads neither S3 nor compressed files",
                file.name());
  }
  const InputFileRange whole_file{.file = FromProto(file), .length = file.size()};
  LineReader reader(files, whole_file,
                    {.max_record = plan.spec().max_record(), .allows_any_encoding = true});
  uint64_t start = 0;
  uint64_t line_count = 0;
  for (auto batch = reader.Next(); !batch.empty(); batch = reader.Next()) {
    for (const std::string_view line : batch) {
      const uint64_t line_index = line_count++;
      if (line_index == 0 || line_index % lines_per_split != 0) continue;
      const uint64_t end = reader.GetLineOffset(line) - 1;
      AddHadoopSplit(plan, file, start, end);
      start = end;
    }
  }
  if (line_count > 0) AddHadoopSplit(plan, file, start, file.size() - 1);
}

// Hadoop gives the lowest numbers to the largest splits.
void NumberSplitsBySize(pb::JobPlan& plan) {
  std::vector<int> order(plan.hadoop_splits_size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](int split) { return plan.hadoop_splits(split).length(); });
  for (uint32_t number = 0; number < order.size(); ++number)
    plan.mutable_splits(order[number])->set_number(number);
}

}  // namespace

ListRules GetListRules(const pb::JobDescription& job) {
  if (!UsesHadoopRules(job)) return {.reads_partitions = job.reads_partition_directories()};
  ListRules rules{
      .enable_globstar = false,
      .subdirectory_hint = "-D mapreduce.input.fileinputformat.input.dir.recursive=true",
      .hidden_by = "Hadoop"};
  const pb::HadoopRules::Subdirectories subdirectories = job.hadoop().subdirectories();
  if (subdirectories == pb::HadoopRules::READ)
    rules.subdirectories = ListRules::Subdirectories::kRead;
  if (subdirectories == pb::HadoopRules::SKIP)
    rules.subdirectories = ListRules::Subdirectories::kSkip;
  return rules;
}

void PlanHadoopSplits(pb::JobPlan& plan, FileSystem& files) {
  const pb::HadoopRules& rules = plan.spec().description().hadoop();
  const uint64_t total = plan.input_bytes();
  const uint64_t block =
      plan.spec().split_size() != 0 ? plan.spec().split_size() : rules.block_size();
  const uint64_t size = std::max(
      {uint64_t{1}, rules.min_split(), std::min(total / std::max(rules.maps(), 1U), block)});

  for (const pb::InputFile& file : plan.files()) {
    for (const std::string_view extension : {".snappy", ".lz4", ".lzo"}) {
      if (file.name().ends_with(extension)) {
        throw Error(ErrorKind::kUsage, "{}: the codec for {} is not supported", file.name(),
                    extension);
      }
    }
    if (rules.lines_per_split() != 0) {
      SplitByLines(plan, file, rules.lines_per_split(), files);
    } else {
      SplitBySize(plan, file, IsCompressed(file.name()) ? UINT64_MAX : size);
    }
  }
  ConvertHadoopSplits(plan);
}

void ConvertHadoopSplits(pb::JobPlan& plan) {
  std::optional<uint32_t> last_file;
  for (const pb::HadoopSplit& split : plan.hadoop_splits()) {
    // Converts the split to the byte range in which the same lines start.
    const bool is_first = std::exchange(last_file, split.file()) != split.file();
    StartSplit(plan);
    AddRange(plan, split.file(), is_first ? 0 : split.start() + 1,
             is_first ? split.length() + 1 : split.length());
  }
  NumberSplitsBySize(plan);
  plan.clear_hadoop_splits();
  plan.set_omits_success_marker(plan.spec().description().hadoop().omit_success_marker());
}

}  // namespace faro
