#include "coordinator/jobs/advice.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <optional>

#include "common/base/text.h"
#include "common/status/status_format.h"

namespace faro::coordinator {
namespace {

using Advice = std::optional<std::string>;

// A large part delays the job only if it exceeds the total that one slot would reduce.
uint32_t GetPartsPerSlot(const pb::JobPlan& plan) { return std::max(1U, plan.parts_per_slot()); }

// A group is hot if it has several times the mean record count of the other groups, and more than
// one reducer's share or a quarter of all records.
Advice DetectHotKey(const pb::JobPlan& plan, const pb::JobStatus& job,
                    const pb::JobDetail& detail) {
  constexpr double kMinRecords = 1000;
  constexpr double kMinRatioToOtherGroups = 3;
  const auto hot_records = static_cast<double>(detail.largest_group().records());
  const auto total_records = static_cast<double>(GetCounterValue(job, "reduce_input_records"));
  const auto other_group_count =
      static_cast<double>(GetCounterValue(job, "reduce_input_groups") - 1);
  const uint32_t share_count = std::max(4U, job.reduces().total() / GetPartsPerSlot(plan));
  if (hot_records < kMinRecords || hot_records * share_count < total_records ||
      hot_records * other_group_count < kMinRatioToOtherGroups * (total_records - hot_records)) {
    return {};
  }
  return fmt::format(
      "the hot key {} has {:.1f}% of the records ({}). One reducer reads all of a group: leave "
      "this one out, or group by more fields",
      QuoteText(detail.largest_group().name()), 100 * hot_records / total_records,
      FormatCount(static_cast<int64_t>(hot_records)));
}

Advice DetectPartitionSkew(const pb::JobPlan& plan, const pb::JobStatus& job,
                           const pb::JobDetail& detail) {
  constexpr int64_t kMinRecords = 10'000;
  constexpr double kMinRatioToMean = 1.75;
  const auto& parts = detail.partition_bytes();
  if (parts.empty() || GetCounterValue(job, "reduce_input_records") < kMinRecords) return {};
  const auto largest = std::max_element(parts.begin(), parts.end());
  const double ratio_to_mean = static_cast<double>(*largest) * parts.size() /
                               std::accumulate(parts.begin(), parts.end(), 1.0);
  if (ratio_to_mean < kMinRatioToMean * GetPartsPerSlot(plan)) return {};
  const int64_t groups = GetCounterValue(job, "reduce_input_groups");
  std::string cause = "Try another partitioner, or another number of reducers";
  if (plan.samples_only_start()) {
    cause = "Only the start of a lone compressed file is sampled, so unpack one that is in order";
  } else if (groups == 0) {
    cause = "Equal keys share a part, so add a key that tells them apart";
  } else if (groups < int64_t{2} * parts.size()) {
    cause = fmt::format("The input has only {}", FormatQuantity(groups, "group"));
  }
  return fmt::format("the parts are uneven: number {} got {}, {:.1f} times the mean. {}",
                     largest - parts.begin(), FormatSize(*largest), ratio_to_mean, cause);
}

Advice DetectExtraMergePasses(const pb::JobStatus& job) {
  const int64_t passes =
      GetCounterValue(job, "map_merge_passes") + GetCounterValue(job, "reduce_merge_passes");
  if (passes <= 0) return {};
  return fmt::format("tasks made {} extra merge {} over their data, which more --memory would save",
                     passes, passes == 1 ? "pass" : "passes");
}

struct Work {
  double milliseconds = 0;
  double bytes = 0;

  void Add(const Work& addend) {
    milliseconds += addend.milliseconds;
    bytes += addend.bytes;
  }
};

constexpr double kMinSlowdownRatio = 3;

double GetDurationMs(const pb::AttemptStatus& attempt) {
  return static_cast<double>(attempt.ended_unix_ms() - attempt.started_unix_ms());
}

// Returns, by stage and worker, the work whose duration indicates the worker's speed. One slow task
// may be due to its input, unless a speculative attempt elsewhere ran the same task much faster. So
// each worker's slowest task is excluded, and so is a task whose speculative attempt was not much
// faster.
std::map<uint32_t, std::map<std::string, Work>> ComputeWorkByStageAndWorker(
    const pb::JobDetail& detail) {
  std::map<std::array<uint32_t, 3>, std::vector<const pb::AttemptStatus*>> by_task;
  for (const pb::AttemptStatus& attempt : detail.attempts()) {
    if (attempt.outcome() == pb::AttemptStatus::WON ||
        attempt.outcome() == pb::AttemptStatus::UNNEEDED) {
      by_task[{attempt.stage(), attempt.round(), attempt.task()}].push_back(&attempt);
    }
  }
  std::map<uint32_t, std::map<std::string, Work>> done;
  std::map<std::pair<uint32_t, std::string>, std::vector<Work>> non_speculative_work;
  for (const auto& [task, attempts] : by_task) {
    const pb::AttemptStatus& last = *attempts.back();
    if (last.outcome() != pb::AttemptStatus::WON) continue;
    const auto bytes = static_cast<double>(last.progress().bytes());
    if (!last.is_speculative()) {
      non_speculative_work[{last.stage(), last.worker()}].push_back({GetDurationMs(last), bytes});
    } else if (attempts.size() > 1) {
      const pb::AttemptStatus& original = *attempts[attempts.size() - 2];
      if (GetDurationMs(original) < kMinSlowdownRatio * GetDurationMs(last)) continue;
      for (const pb::AttemptStatus* attempt : {&original, &last})
        done[last.stage()][attempt->worker()].Add({GetDurationMs(*attempt), bytes});
    }
  }
  for (auto& [stage_and_worker, tasks] : non_speculative_work) {
    tasks.erase(std::ranges::max_element(tasks, {}, &Work::milliseconds));
    for (const Work& work : tasks) done[stage_and_worker.first][stage_and_worker.second].Add(work);
  }
  return done;
}

bool MayReduce(const pb::StageStatus& stage) {
  return stage.kind() == pb::Stage::REDUCE || stage.kind() == pb::Stage::STEPS;
}

// Compares each worker's time with what the others would have taken for the same bytes. A hot key
// slows whichever worker reduces it.
Advice DetectSlowWorker(const pb::JobStatus& job, const pb::JobDetail& detail, bool has_hot_key) {
  struct Times {
    double actual = 0;
    double expected = 0;
  };
  std::map<std::string, Times> workers;
  for (const auto& [stage, by_worker] : ComputeWorkByStageAndWorker(detail)) {
    if (has_hot_key && MayReduce(job.stages(static_cast<int>(stage)))) continue;
    Work total_work;
    for (const auto& [worker, work] : by_worker) total_work.Add(work);
    for (const auto& [worker, work] : by_worker) {
      if (work.bytes == 0 || work.bytes == total_work.bytes) continue;
      workers[worker].actual += work.milliseconds;
      workers[worker].expected += work.bytes * (total_work.milliseconds - work.milliseconds) /
                                  (total_work.bytes - work.bytes);
    }
  }
  std::erase_if(workers, [](const auto& entry) {
    constexpr double kMinExcessMs = 2000;
    const auto [actual, expected] = entry.second;
    return actual < kMinSlowdownRatio * expected || actual - expected < kMinExcessMs;
  });
  if (workers.empty()) return {};
  const auto& [worker, times] = *std::ranges::max_element(
      workers, {}, [](const auto& entry) { return entry.second.actual - entry.second.expected; });
  const auto host = detail.hosts().find(worker);
  return fmt::format(
      "{} on {} was slow: its tasks took {}, where the others would have taken {}. Check its disk "
      "and load, or give it fewer --slots",
      worker, host == detail.hosts().end() ? "its host" : host->second,
      FormatTime(static_cast<int64_t>(times.actual)),
      FormatTime(static_cast<int64_t>(times.expected)));
}

}  // namespace

std::vector<std::string> GenerateAdvice(const pb::JobPlan& plan, const pb::JobStatus& job,
                                        const pb::JobDetail& detail) {
  const Advice hot_key = DetectHotKey(plan, job, detail);
  std::vector<std::string> all_advice;
  for (const Advice& advice :
       {hot_key ? hot_key : DetectPartitionSkew(plan, job, detail), DetectExtraMergePasses(job),
        DetectSlowWorker(job, detail, hot_key.has_value())}) {
    if (advice) all_advice.push_back(*advice);
  }
  return all_advice;
}

}  // namespace faro::coordinator
