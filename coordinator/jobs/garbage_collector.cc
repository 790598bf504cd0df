#include "coordinator/jobs/garbage_collector.h"

#include "common/base/directory.h"

namespace faro::coordinator {
namespace {

using Clock = std::chrono::steady_clock;

std::vector<fs::path> ListDirectoryEntries(const std::vector<fs::path>& directories) {
  std::vector<fs::path> entries;
  std::error_code ignored;
  for (const fs::path& directory : directories) {
    for (fs::directory_iterator entry(directory, ignored); entry != end(entry);
         entry.increment(ignored)) {
      entries.push_back(entry->path());
    }
  }
  return entries;
}

}  // namespace

GarbageCollector::GarbageCollector(std::vector<fs::path> directories,
                                   std::chrono::milliseconds retention)
    : directories_(std::move(directories)), retention_(retention) {}

void GarbageCollector::RecordUse(const fs::path& entry) {
  const std::lock_guard lock(mutex_);
  usage_[entry].last_used = Clock::now();
}

std::shared_ptr<const void> GarbageCollector::PinEntry(const fs::path& entry) {
  const std::lock_guard lock(mutex_);
  Usage& usage = usage_[entry];
  usage.last_used = Clock::now();
  std::shared_ptr<const void> pin = usage.pin.lock();
  if (!pin) usage.pin = pin = std::make_shared<char>();
  return pin;
}

void GarbageCollector::RemoveExpiredEntries(const std::set<fs::path>& in_use) {
  std::set<fs::path> retained_entries;
  for (const fs::path& entry : ListDirectoryEntries(directories_)) {
    if (HasExpired(entry, in_use.contains(entry))) {
      RemoveTree(entry);
    } else {
      retained_entries.insert(entry);
    }
  }
  const std::lock_guard lock(mutex_);
  std::erase_if(usage_, [&](const auto& usage) {
    return !retained_entries.contains(usage.first) && usage.second.pin.expired();
  });
}

bool GarbageCollector::HasExpired(const fs::path& entry, bool is_in_use) {
  const std::lock_guard lock(mutex_);
  Usage& usage = usage_[entry];
  if (!is_in_use && usage.pin.expired()) return Clock::now() - usage.last_used > retention_;
  usage.last_used = Clock::now();
  return false;
}

}  // namespace faro::coordinator
