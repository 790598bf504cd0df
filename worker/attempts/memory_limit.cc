#include "worker/attempts/memory_limit.h"

#include "common/base/error.h"
#include "common/base/hook.h"
#include "common/base/text.h"
#include "common/base/wait.h"

namespace faro::worker {
namespace {

constexpr std::chrono::milliseconds kSamplingInterval{100};

struct MemoryUsage {
  uint64_t total = 0;
  uint64_t largest_bytes = 0;
  ProcessEntry largest;
};

MemoryUsage MeasureProcesses(const TaskProcesses& processes, uint64_t (*measure)(pid_t)) {
  MemoryUsage usage;
  for (const ProcessEntry& process : processes.stable_processes()) {
    const uint64_t bytes = measure(process.id);
    usage.total += bytes;
    if (bytes > usage.largest_bytes) {
      usage.largest_bytes = bytes;
      usage.largest = process;
    }
  }
  return usage;
}

std::optional<MemoryUsage> FindUsageAboveLimit(uint64_t limit, const TaskProcesses& processes) {
  if (MeasureProcesses(processes, MeasureMemoryWithSharedPages).total <= limit) return std::nullopt;
  if (MeasureProcesses(processes, MeasureProportionalMemory).total <= limit) return std::nullopt;
  // Measures again: if a process exits during a measurement, its share may be counted again for the
  // others.
  MemoryUsage usage = MeasureProcesses(processes, MeasureProportionalMemory);
  if (usage.total <= limit) return std::nullopt;
  return usage;
}

}  // namespace

std::optional<std::string> MemoryLimit::Monitor::limit_error() const {
  const std::lock_guard lock(mutex_);
  return limit_error_;
}

void MemoryLimit::Monitor::EnforceLimit(uint64_t limit,
                                        const std::vector<ProcessEntry>& host_processes) {
  processes_.Update(host_processes);
  const std::optional<MemoryUsage> usage = FindUsageAboveLimit(limit, processes_);
  if (!usage) return;
  const bool job_is_largest = usage->largest.id == processes_.job_process();
  {
    const std::lock_guard lock(mutex_);
    limit_error_ = fmt::format(
        "the task was killed for using {} of memory, over the --task-memory-limit of {}; {} used "
        "the most, {}",
        FormatSize(usage->total), FormatSize(limit),
        job_is_largest ? "the job's own process" : QuoteText(usage->largest.name),
        FormatSize(usage->largest_bytes));
  }
  processes_.Kill();
}

MemoryLimit::MemoryLimit(uint64_t bytes) : limit_bytes_(bytes) {
  if (limit_bytes_ == 0) return;
  if (!HasOwnProcessTable()) {
    throw Error(ErrorKind::kHost,
                "--task-memory-limit needs a /proc that was mounted in this PID namespace");
  }
  thread_ = std::jthread([this](const std::stop_token& stop) {
    while (SleepUnlessStopped(kSamplingInterval, stop)) SampleMemory();
  });
}

std::shared_ptr<const MemoryLimit::Monitor> MemoryLimit::Add(pid_t job_process) {
  auto monitor = std::make_shared<Monitor>(job_process);
  const std::lock_guard lock(mutex_);
  if (limit_bytes_ != 0) monitors_.push_back(monitor);
  return monitor;
}

void MemoryLimit::SampleMemory() {
  std::vector<std::weak_ptr<Monitor>> monitors;
  {
    const std::lock_guard lock(mutex_);
    std::erase_if(monitors_, [](const auto& monitor) { return monitor.expired(); });
    monitors = monitors_;
  }
  if (monitors.empty()) return;
  const std::vector<ProcessEntry> host_processes = ListProcesses();
  for (const std::weak_ptr<Monitor>& weak : monitors) {
    const std::shared_ptr<Monitor> monitor = weak.lock();
    if (monitor && !monitor->limit_error()) monitor->EnforceLimit(limit_bytes_, host_processes);
  }
  RunTestHook("memory-sampled");
}

}  // namespace faro::worker
