#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <mutex>
#include <string>

#include "common/base/bytes.h"
#include "proto/task.pb.h"

namespace faro::internal {

// Publishes the group that a task is reading to the progress thread, even while the job's code is
// blocked in that group. The cost to the reading thread is a few plain stores per group.
class GroupMonitor {
 public:
  // Formats an encoded key as text. Without a formatter, the key's bytes are used as its name.
  using KeyFormatter = std::function<std::string(std::string_view key)>;

  // Only the thread that reads the groups may call the following methods.
  void SetKeyFormatter(KeyFormatter key_formatter);
  // `key` must be followed by Buffer::kPadding readable bytes.
  void StartGroup(std::string_view key) {
    current_.Set(key);
    SetRecordCount(0);
  }
  void SetRecordCount(uint64_t records) {
    current_.records.store(records, std::memory_order_relaxed);
  }
  // For a task that detects group boundaries itself. Does nothing if a key formatter is set.
  void SetNamedGroup(std::string_view name, uint64_t records);
  void UpdateLargestGroup(std::string_view key, uint64_t records);

  // May be called from any thread.
  void FillProgress(pb::Progress& progress) const;

 private:
  static constexpr size_t kMaxKeySize = 256;

  struct SharedGroup {
    void Set(std::string_view key) {
      const uint64_t old_version = version.load(std::memory_order_relaxed);
      version.store(old_version + 1, std::memory_order_relaxed);
      size.store(key.size(), std::memory_order_release);
      for (size_t at = 0; at < key.size() && key.size() <= kMaxKeySize; at += 8)
        words[at / 8].store(LoadUnaligned<uint64_t>(key.data() + at), std::memory_order_release);
      version.store(old_version + 2, std::memory_order_release);
    }

    std::atomic<uint64_t> version = 0;  // Odd while the key changes, and 0 before the first.
    std::atomic<size_t> size = 0;
    std::array<std::atomic<uint64_t>, kMaxKeySize / 8> words{};
    std::atomic<uint64_t> records = 0;
  };

  // Copies `shared` to `group`. Leaves `group` unchanged if no key is set, or if every read attempt
  // races with a write.
  void Read(const SharedGroup& shared, pb::Group& group) const;

  SharedGroup current_;
  SharedGroup largest_;
  mutable std::mutex mutex_;  // Guards `key_formatter_`.
  KeyFormatter key_formatter_;
};

}  // namespace faro::internal
