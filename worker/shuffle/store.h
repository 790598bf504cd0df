#pragma once

#include <absl/container/flat_hash_map.h>

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "common/base/file.h"
#include "engine/run_format.h"

namespace faro::worker {

// One attempt's runs, open for reading.
class StoredOutput {
 public:
  explicit StoredOutput(File file) : file_(std::move(file)), size_(file_.GetSize()) {}

  // Throws kHost if the index is corrupt.
  std::vector<RunExtent> ReadRunExtents(uint32_t partition) const;
  void ReadAt(uint64_t offset, std::span<char> buffer) const;
  // Reads all of the file, and closes it.
  void LoadIntoMemory();

  const std::string& path() const { return path_; }
  uint64_t size() const { return size_; }

 private:
  File file_;
  std::string path_ = file_.name();
  uint64_t size_;
  std::string bytes_;
};

// The runs that this worker stores for other tasks: a file JOB/map-N for each finished attempt N.
// Small files are cached in memory after the first request, since each reducer of a wide job reads
// only a few bytes of each. Thread-safe.
class RunStore {
 public:
  // Takes ownership of `file`, a complete file in an attempt's directory.
  void Add(const std::string& job, uint64_t attempt, const fs::path& file);
  // Both throw if the runs are missing. Only OpenOnDisk verifies that their file still exists.
  StoredOutput OpenOnDisk(const std::string& job, uint64_t attempt);
  std::shared_ptr<const StoredOutput> OpenCached(const std::string& job, uint64_t attempt);
  void Remove(const std::string& job, uint64_t attempt);
  // Removes the entries of `job`. The caller removes its directories.
  void RemoveJob(const std::string& job);
  // Returns the attempts of `job` whose run files still exist.
  std::vector<uint64_t> ListAttempts(const std::string& job) const;

 private:
  struct Entry {
    fs::path path;
    std::shared_ptr<const StoredOutput> in_memory;
  };
  using Entries = absl::flat_hash_map<uint64_t, Entry>;  // Keyed by attempt id.

  // These methods require mutex_ to be held.
  Entry* Find(const std::string& job, uint64_t attempt);
  void ReleaseCachedBytes(const Entry& entry);

  mutable std::mutex mutex_;
  std::map<std::string, Entries> jobs_;
  uint64_t bytes_in_memory_ = 0;
};

}  // namespace faro::worker
