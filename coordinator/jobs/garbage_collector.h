#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "common/base/file.h"

namespace faro::coordinator {

// Removes the entries of some directories, such as uploads, once they have been unused for
// `retention`. That period restarts with each coordinator. Thread-safe.
class GarbageCollector {
 public:
  GarbageCollector(std::vector<fs::path> directories, std::chrono::milliseconds retention);

  void RecordUse(const fs::path& entry);
  // `entry` counts as in use for the lifetime of the returned pointer.
  [[nodiscard]] std::shared_ptr<const void> PinEntry(const fs::path& entry);

  void RemoveExpiredEntries(const std::set<fs::path>& in_use);

 private:
  struct Usage {
    std::chrono::steady_clock::time_point last_used = std::chrono::steady_clock::now();
    std::weak_ptr<const void> pin;
  };

  bool HasExpired(const fs::path& entry, bool is_in_use);

  const std::vector<fs::path> directories_;
  const std::chrono::milliseconds retention_;
  std::mutex mutex_;
  std::map<fs::path, Usage> usage_;
};

}  // namespace faro::coordinator
