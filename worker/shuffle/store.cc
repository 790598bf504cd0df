#include "worker/shuffle/store.h"

#include "common/base/directory.h"
#include "common/base/error.h"
#include "engine/map_output_file.h"

namespace faro::worker {
namespace {

constexpr uint64_t kMaxCachedOutputSize = kMiB;
constexpr uint64_t kCacheCapacity = 32 * kMiB;

}  // namespace

std::vector<RunExtent> StoredOutput::ReadRunExtents(uint32_t partition) const {
  const auto read_at = [this](uint64_t offset, std::span<char> buffer) { ReadAt(offset, buffer); };
  return ReadMapOutputIndex(path_, size_, read_at, partition);
}

void StoredOutput::ReadAt(uint64_t offset, std::span<char> buffer) const {
  if (file_.descriptor() >= 0) {
    file_.ReadAt(offset, buffer);
  } else if (offset < bytes_.size()) {
    bytes_.copy(buffer.data(), buffer.size(), offset);
  }
}

void StoredOutput::LoadIntoMemory() {
  bytes_.resize(size_);
  file_.ReadAt(0, bytes_);
  file_ = File();
}

void RunStore::Add(const std::string& job, uint64_t attempt, const fs::path& file) {
  const fs::path path = file.parent_path().parent_path() / fmt::format("map-{}", attempt);
  RenamePath(file, path);
  const std::lock_guard lock(mutex_);
  Entry& entry = jobs_[job][attempt];
  ReleaseCachedBytes(entry);
  entry = {.path = path};
}

StoredOutput RunStore::OpenOnDisk(const std::string& job, uint64_t attempt) {
  std::unique_lock lock(mutex_);
  const Entry* const entry = Find(job, attempt);
  if (entry == nullptr)
    throw Error(ErrorKind::kHost, "this worker does not store the runs of attempt {} of {}",
                attempt, job);
  const fs::path path = entry->path;
  lock.unlock();
  return StoredOutput(File::Open(path));
}

std::shared_ptr<const StoredOutput> RunStore::OpenCached(const std::string& job, uint64_t attempt) {
  std::unique_lock lock(mutex_);
  Entry* entry = Find(job, attempt);
  if (entry != nullptr && entry->in_memory) return entry->in_memory;
  const uint64_t free_capacity = kCacheCapacity - bytes_in_memory_;
  lock.unlock();

  const auto output = std::make_shared<StoredOutput>(OpenOnDisk(job, attempt));
  if (output->size() > std::min(kMaxCachedOutputSize, free_capacity)) return output;
  output->LoadIntoMemory();

  lock.lock();
  entry = Find(job, attempt);
  if (entry != nullptr && !entry->in_memory &&
      bytes_in_memory_ + output->size() <= kCacheCapacity) {
    entry->in_memory = output;
    bytes_in_memory_ += output->size();
  }
  return output;
}

void RunStore::Remove(const std::string& job, uint64_t attempt) {
  std::unique_lock lock(mutex_);
  if (Find(job, attempt) == nullptr) return;
  const Entry entry = std::move(jobs_.at(job).extract(attempt).mapped());
  ReleaseCachedBytes(entry);
  lock.unlock();
  RemoveTree(entry.path);
}

void RunStore::RemoveJob(const std::string& job) {
  const std::lock_guard lock(mutex_);
  for (const auto& [attempt, entry] : jobs_[job]) ReleaseCachedBytes(entry);
  jobs_.erase(job);
}

std::vector<uint64_t> RunStore::ListAttempts(const std::string& job) const {
  std::unique_lock lock(mutex_);
  const Entries entries = jobs_.contains(job) ? jobs_.at(job) : Entries();
  lock.unlock();
  std::vector<uint64_t> attempts;
  for (const auto& [attempt, entry] : entries) {
    if (std::error_code ignored; fs::exists(entry.path, ignored)) attempts.push_back(attempt);
  }
  return attempts;
}

RunStore::Entry* RunStore::Find(const std::string& job, uint64_t attempt) {
  const auto entries = jobs_.find(job);
  if (entries == jobs_.end()) return nullptr;
  const auto entry = entries->second.find(attempt);
  return entry == entries->second.end() ? nullptr : &entry->second;
}

void RunStore::ReleaseCachedBytes(const Entry& entry) {
  if (entry.in_memory) bytes_in_memory_ -= entry.in_memory->size();
}

}  // namespace faro::worker
