#include "worker/attempts/workspace.h"

#include <spdlog/spdlog.h>
#include <sys/stat.h>

#include <algorithm>

#include "common/base/error.h"
#include "common/base/ids.h"
#include "common/base/text.h"

namespace faro::worker {
namespace {

constexpr std::chrono::minutes kUnhealthyDiskPeriod{1};
constexpr char kTempDirectoryPrefix = '_';

}  // namespace

Workspace::Workspace(const std::vector<fs::path>& scratch)
    : disks_(MakeScratchDirectories(scratch, "faro-worker-", [](const std::string& warning) {
        spdlog::warn("{}", warning);
      })) {}

fs::path Workspace::MakeAttemptDirectory(const std::string& job, uint64_t attempt) {
  const fs::path name = fs::path(ValidateId(job)) / fmt::format("attempt-{}", attempt);
  std::exception_ptr failure;
  for (ScratchDirectory* disk : GetDisksInRoundRobinOrder()) {
    fs::path directory = disk->path() / name;
    try {
      disk->Restore();
      MakeDirectory(directory.parent_path());
      MakeDirectory(directory);
      return directory;
    } catch (const std::exception& error) {
      failure = std::current_exception();
      MarkDiskUnhealthy(*disk, error.what());
    }
  }
  std::rethrow_exception(failure);
}

fs::path Workspace::MakeTempDirectory(const fs::path& attempt_directory) {
  fs::path parent = attempt_directory.parent_path().parent_path();
  // A local run's scratch directory contains its workers' ones, and is private and temporary too.
  if (parent.parent_path().filename().native().starts_with("faro-run-"))
    parent = parent.parent_path();
  for (;;) {
    fs::path directory = parent / (kTempDirectoryPrefix + GenerateRandomHex(4));
    if (fs::create_directory(directory)) return directory;
  }
}

void Workspace::RecordDiskError(std::string_view error) {
  for (const ScratchDirectory& disk : disks_) {
    if (error.contains(disk.path().native())) MarkDiskUnhealthy(disk, error);
  }
}

void Workspace::MarkDiskUnhealthy(const ScratchDirectory& disk, std::string_view error) {
  if (disks_.size() == 1) return;
  spdlog::warn("--scratch {} is left out for a minute: {}", disk.path().parent_path().native(),
               EscapeToSingleLine(error));
  const std::lock_guard lock(mutex_);
  unhealthy_until_[disk.path()] = Clock::now() + kUnhealthyDiskPeriod;
}

std::vector<ScratchDirectory*> Workspace::GetDisksInRoundRobinOrder() {
  const std::lock_guard lock(mutex_);
  std::vector<ScratchDirectory*> healthy;
  std::vector<ScratchDirectory*> unhealthy;
  for (ScratchDirectory& disk : disks_) {
    const bool is_unhealthy = Clock::now() < unhealthy_until_[disk.path()];
    (is_unhealthy ? unhealthy : healthy).push_back(&disk);
  }
  if (!healthy.empty()) {
    const auto first = static_cast<ptrdiff_t>(round_robin_index_++ % healthy.size());
    std::ranges::rotate(healthy, healthy.begin() + first);
  }
  std::ranges::sort(unhealthy, {},
                    [&](ScratchDirectory* disk) { return unhealthy_until_[disk->path()]; });
  healthy.append_range(unhealthy);
  return healthy;
}

std::set<std::string> Workspace::ListJobs() const {
  std::set<std::string> jobs;
  std::error_code scan_error;
  for (const ScratchDirectory& disk : disks_) {
    for (fs::directory_iterator entry(disk.path(), scan_error); entry != end(entry);
         entry.increment(scan_error)) {
      std::string name = entry->path().filename();
      if (!name.starts_with(kTempDirectoryPrefix)) jobs.insert(std::move(name));
    }
  }
  return jobs;
}

void Workspace::RemoveJob(const std::string& job) const {
  for (const ScratchDirectory& disk : disks_) RemoveTree(disk.path() / job);
}

uint64_t Workspace::ComputeUsedBytes() const {
  uint64_t bytes = 0;
  std::error_code scan_error;  // Files are created and removed concurrently.
  for (const ScratchDirectory& disk : disks_) {
    for (fs::recursive_directory_iterator entry(disk.path(), scan_error); entry != end(entry);
         entry.increment(scan_error)) {
      if (entry.depth() == 2) entry.disable_recursion_pending();
      if (const uint64_t size = entry->file_size(scan_error); !scan_error) bytes += size;
    }
  }
  return bytes;
}

uint64_t Workspace::ComputeFreeBytes() const {
  uint64_t bytes = 0;
  std::set<dev_t> devices;  // Two directories may be on the same device.
  for (const ScratchDirectory& disk : disks_) {
    struct stat status{};
    if (stat(disk.path().c_str(), &status) == 0 && devices.insert(status.st_dev).second)
      bytes += disk.GetFreeBytes();
  }
  return bytes;
}

}  // namespace faro::worker
