#pragma once

#include <chrono>
#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "common/base/scratch_directory.h"

namespace faro::worker {

// Owns a worker's files, and deletes them on destruction. Each disk has a directory with:
//   JOB/DIGEST       the job's executable, or one of its side files
//   JOB/DIGEST.copies/  unchanged copies of that side file, which no attempt is using
//   JOB/map-N        the runs of attempt N, in the RunStore
//   JOB/attempt-N/   a running attempt's files, with its process's working directory in work/
//   _XXXX/           a running attempt's TMPDIR; in a local run it is one level up
// Thread-safe.
class Workspace {
 public:
  explicit Workspace(const std::vector<fs::path>& scratch);

  // Uses the disks round-robin. Skips a disk that fails, and throws only if all fail.
  fs::path MakeAttemptDirectory(const std::string& job, uint64_t attempt);
  // Creates a TMPDIR on the disk of `attempt_directory`. The caller removes it. Its path is short,
  // because programs create Unix sockets there, whose paths are limited to 107 bytes.
  static fs::path MakeTempDirectory(const fs::path& attempt_directory);
  // If `error`, the message of a host failure, names a file on one of the disks, then for
  // kUnhealthyDiskPeriod that disk is used only if no other works.
  void RecordDiskError(std::string_view error);

  std::set<std::string> ListJobs() const;
  void RemoveJob(const std::string& job) const;

  // Sums the files directly in job and attempt directories, excluding deeper directories.
  uint64_t ComputeUsedBytes() const;
  uint64_t ComputeFreeBytes() const;

 private:
  using Clock = std::chrono::steady_clock;

  void MarkDiskUnhealthy(const ScratchDirectory& disk, std::string_view error);
  std::vector<ScratchDirectory*> GetDisksInRoundRobinOrder();

  std::deque<ScratchDirectory> disks_;
  std::mutex mutex_;
  size_t round_robin_index_ = 0;
  std::map<fs::path, Clock::time_point> unhealthy_until_;  // Keyed by the path of one of `disks_`.
};

}  // namespace faro::worker
