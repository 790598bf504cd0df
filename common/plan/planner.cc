#include "common/plan/planner.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "common/base/bytes.h"
#include "common/base/error.h"
#include "common/base/ids.h"
#include "common/base/machine.h"
#include "common/base/text.h"
#include "common/fs/decompress.h"
#include "common/fs/local_listing.h"
#include "common/ipc/proto_conversions.h"
#include "common/output/destination.h"
#include "common/plan/hadoop_rules.h"
#include "common/plan/lower.h"
#include "common/plan/splits.h"

namespace faro {
namespace {

constexpr uint32_t kMaxReducers = 100'000;
constexpr uint64_t kMinMemory = 16 * kKiB;
constexpr uint64_t kMaxRecordLimit = kGiB;
// The estimated ratio of uncompressed size to compressed size.
constexpr uint64_t kCompressionRatio = 4;

uint64_t DivideRoundingUp(uint64_t a, uint64_t b) { return (a + b - 1) / b; }

void CheckLimits(const pb::JobSpec& spec) {
  if (spec.reducers() > kMaxReducers) {
    throw Error(ErrorKind::kUsage, "--reducers may be at most {}, but is {}", kMaxReducers,
                spec.reducers());
  }
  if (spec.memory() != 0 && spec.memory() < kMinMemory) {
    throw Error(ErrorKind::kUsage,
                "--memory must be at least 16K, but is {}; a bare number means bytes",
                FormatSize(spec.memory()));
  }
  if (spec.max_record() > kMaxRecordLimit) {
    throw Error(ErrorKind::kUsage, "--max-record may be at most 1G, but is {}",
                FormatSize(spec.max_record()));
  }
}

// Adds the input files to `plan`. Returns the indexes of those that the user named explicitly.
std::set<uint32_t> AddInputs(const PlannerContext& context, pb::JobPlan& plan) {
  const pb::JobSpec& spec = plan.spec();
  std::set<uint32_t> explicit_files;
  uint64_t fingerprint = 0;
  for (const pb::Input& input : spec.inputs()) {
    const bool is_upload = !input.upload().empty();
    const std::string path = is_upload ? context.get_upload_path(input.upload()) : input.pattern();
    std::vector<InputFile> files = context.files.List(path, GetListRules(spec.description()));
    if (!is_upload && IsLocalPath(path))
      fingerprint = ComputeListingFingerprint(files, fingerprint);
    for (InputFile& file : files) {
      file.index = plan.files_size();
      if (file.name == path) explicit_files.insert(file.index);
      if (is_upload) {
        file.name = input.pattern();
        file.modified_ns.reset();  // Another upload of the same bytes updates the mtime.
      }
      pb::InputFile& entry = *plan.add_files() = ToProto(file);
      if (!input.name().empty()) entry.set_input(input.name());
      plan.set_input_bytes(plan.input_bytes() + file.size);
    }
  }
  if (spec.inputs_fingerprint() != 0 && spec.inputs_fingerprint() != fingerprint) {
    throw Error(ErrorKind::kBadInput,
                "the input paths name other files on the coordinator's host, {}, than they do "
                "here, or the files are changing",
                GetHostName());
  }
  return explicit_files;
}

// A directory or glob that picks up the output would feed each run its own earlier result. A shell
// expands a glob into names, so the output is suspect among any other files of the same input.
void CheckOutputAmongInputs(const std::set<uint32_t>& explicit_files, const pb::JobPlan& plan) {
  if (plan.spec().merge_in_place()) return;
  for (const pb::InputFile& file : plan.files()) {
    if (!file.is_output()) continue;
    const auto file_count = std::ranges::count(plan.files(), file.input(), &pb::InputFile::input);
    if (explicit_files.contains(file.index()) && file_count == 1) continue;
    throw Error(ErrorKind::kBadInput,
                "the output {} is also an input, {}, so the job would read its own earlier result; "
                "remove it, choose an output elsewhere, or include its rows with --merge-in-place",
                plan.spec().output(),
                explicit_files.contains(file.index()) ? fmt::format("one of {} files", file_count)
                                                      : "through a directory or glob");
  }
}

// Chooses equal splits whose count is a multiple of `slots`, each small enough to sort in a few
// spills, and large enough that process startup time is negligible.
uint64_t ComputeDefaultSplitSize(uint64_t input_bytes, uint64_t memory, uint32_t slots) {
  const uint64_t max_split_size = std::clamp(memory, 32 * kMiB, 512 * kMiB);
  const uint64_t waves =
      std::max<uint64_t>(1, DivideRoundingUp(input_bytes, max_split_size * slots));
  return std::max(4 * kMiB, DivideRoundingUp(input_bytes, waves * slots));
}

// Chooses one reducer per 4 MiB, up to one per slot, and more if a part would exceed 4 GiB.
uint32_t ComputeDefaultReducerCount(uint64_t uncompressed_bytes, uint32_t slots) {
  const uint64_t waves =
      std::max<uint64_t>(1, DivideRoundingUp(uncompressed_bytes, 4 * kGiB * slots));
  return std::clamp<uint64_t>(uncompressed_bytes / (4 * kMiB), 1,
                              std::min<uint64_t>(waves * slots, kMaxReducers));
}

uint64_t EstimateUncompressedBytes(const pb::JobPlan& plan) {
  uint64_t bytes = 0;
  for (const pb::InputFile& file : plan.files())
    bytes += file.size() * (IsCompressed(file.name()) ? kCompressionRatio : 1);
  return bytes;
}

uint32_t ChooseReducerCount(const PlannerContext& context, pb::JobPlan& plan) {
  const pb::JobDescription& job = plan.spec().description();
  if (job.form() == pb::JobDescription::FILE && !context.committer.CanJoinParts()) return 1;
  for (const uint32_t requested_count :
       {job.required_reducers(), plan.spec().reducers(), job.default_reducers()}) {
    if (requested_count != 0) return std::min(requested_count, kMaxReducers);
  }
  const uint32_t slots = context.capacity.slots;
  const uint32_t reducers = ComputeDefaultReducerCount(EstimateUncompressedBytes(plan), slots);
  if (!plan.joins_parts_early()) return reducers;

  // Parts that are joined as they finish are smaller, so that they stay in the page cache until
  // they are removed.
  constexpr uint64_t kMaxPartsPerSlot = 32;
  plan.set_parts_per_slot(
      std::min(EstimateUncompressedBytes(plan) / (32 * kMiB * slots), kMaxPartsPerSlot));
  return std::clamp(plan.parts_per_slot() * slots, reducers, kMaxReducers);
}

// A compressed file must be fully decompressed to be sampled evenly. If it is the only input, a
// single task does so, which takes about as long as the most uneven ranges would add.
bool ShouldSampleOnlyStart(const pb::JobPlan& plan) {
  const bool has_parts = plan.spec().description().form() != pb::JobDescription::FILE;
  return !has_parts && plan.files_size() == 1 && IsCompressed(plan.files(0).name());
}

void ApplyDefaults(const PlannerContext& context, pb::JobPlan& plan) {
  pb::JobSpec& spec = *plan.mutable_spec();
  // The other half is for the page cache, through which the runs pass.
  if (spec.memory() == 0)
    spec.set_memory(std::clamp(context.capacity.memory_per_slot / 2, 16 * kMiB, 512 * kMiB));
  if (spec.max_record() == 0) spec.set_max_record(std::min(64 * kMiB, spec.memory() / 4));
  if (spec.task_timeout_ms() == 0) spec.set_task_timeout_ms(600'000);
  plan.set_joins_parts_early(context.may_join_parts_early && IsSingleFileOutput(plan) &&
                             context.committer.CanJoinParts());
  plan.set_samples_only_start(ShouldSampleOnlyStart(plan));
  spec.set_reducers(ChooseReducerCount(context, plan));
  if (spec.reducers() == 1) {
    auto& stages = *spec.mutable_description()->mutable_stages();
    stages.erase(
        std::remove_if(stages.begin(), stages.end(), std::mem_fn(&pb::Stage::only_for_ranges)),
        stages.end());
  }
}

void PlanSplits(const PlannerContext& context, pb::JobPlan& plan) {
  pb::JobSpec& spec = *plan.mutable_spec();
  if (UsesHadoopRules(spec.description())) return PlanHadoopSplits(plan, context.files);
  if (spec.split_size() == 0) {
    spec.set_split_size(
        ComputeDefaultSplitSize(plan.input_bytes(), spec.memory(), context.capacity.slots));
  }
  CreateSplits(plan);
}

bool WasCompressedInFormat1(std::string_view name) {
  std::string extension;
  FoldCase(name.substr(std::min(name.rfind('.'), name.size())), extension);
  constexpr std::array kExtensions = {".gz", ".zst", ".bz2", ".deflate"};
  return std::ranges::contains(kExtensions, extension);
}

}  // namespace

pb::JobPlan PlanJob(const pb::JobSpec& spec, const PlannerContext& context) {
  ValidateId(spec.id());
  CheckLimits(spec);
  pb::JobPlan plan;
  *plan.mutable_spec() = spec;
  plan.set_pins_input_identity(true);
  const std::set<uint32_t> explicit_files = AddInputs(context, plan);
  ApplyDefaults(context, plan);
  PlanSplits(context, plan);
  LowerPlan(plan);  // Throws if the stages do not form a valid graph.
  context.committer.PlanOutput(plan, context.spool, context.stop);
  CheckOutputAmongInputs(explicit_files, plan);
  return plan;
}

void UpgradePlan(pb::JobPlan& plan) {
  for (const pb::InputFile& file : plan.files())
    plan.set_input_bytes(plan.input_bytes() + file.size());
  if (UsesHadoopRules(plan.spec().description())) return ConvertHadoopSplits(plan);
  CreateSplits(plan, WasCompressedInFormat1);
}

std::vector<std::string> ListUploadDigests(const pb::JobSpec& spec) {
  std::vector<std::string> digests = {spec.executable()};
  for (const pb::Input& input : spec.inputs()) {
    if (!input.upload().empty()) digests.push_back(input.upload());
  }
  for (const pb::SideFile& file : spec.description().side_files()) {
    if (!file.digest().empty()) digests.push_back(file.digest());
  }
  return digests;
}

std::string FormatScratchWarning(const pb::JobPlan& plan, const Capacity& capacity) {
  const std::vector<Edge> edges = LowerPlan(plan).edges;
  if (!std::ranges::contains(edges, Edge::Kind::kShuffle, &Edge::kind)) return "";
  const auto uncompressed_bytes = static_cast<double>(EstimateUncompressedBytes(plan));
  std::map<std::string, double> shares;  // Workers on one host are assumed to share a disk.
  for (const Capacity::Worker& worker : capacity.workers) {
    // A worker stores the runs of its own map tasks, and the runs that it fetches from other
    // workers.
    const double slot_fraction = static_cast<double>(worker.slots) / capacity.slots;
    const auto required_bytes = static_cast<uint64_t>(
        (shares[worker.host] += slot_fraction * (2 - slot_fraction)) * uncompressed_bytes);
    if (required_bytes > worker.scratch_free) {
      return fmt::format(
          "warning: this job may need {} of scratch space on {}, which has {}; "
          "--scratch names another directory",
          FormatSize(required_bytes), worker.host, FormatSize(worker.scratch_free));
    }
  }
  return "";
}

}  // namespace faro
