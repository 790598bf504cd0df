#include "sdk/definition/group_monitor.h"

#include "common/base/text.h"

namespace faro::internal {

void GroupMonitor::SetKeyFormatter(KeyFormatter key_formatter) {
  const std::lock_guard lock(mutex_);
  key_formatter_ = std::move(key_formatter);
}

void GroupMonitor::SetNamedGroup(std::string_view name, uint64_t records) {
  if (key_formatter_) return;
  std::array<char, kMaxKeySize> padded;
  const std::string_view key(padded.data(), name.copy(padded.data(), padded.size()));
  current_.Set(key);
  SetRecordCount(records);
  UpdateLargestGroup(key, records);
}

void GroupMonitor::UpdateLargestGroup(std::string_view key, uint64_t records) {
  if (records <= largest_.records) return;
  largest_.Set(key);
  largest_.records = records;
}

void GroupMonitor::FillProgress(pb::Progress& progress) const {
  if (current_.version == 0) return;
  Read(current_, *progress.mutable_current_group());
  Read(largest_, *progress.mutable_largest_group());
  if (progress.current_group().records() > progress.largest_group().records())
    *progress.mutable_largest_group() = progress.current_group();
}

void GroupMonitor::Read(const SharedGroup& shared, pb::Group& group) const {
  constexpr int kMaxReadAttempts = 100;
  for (int attempt = 0; attempt < kMaxReadAttempts; ++attempt) {
    const uint64_t version = shared.version;
    const size_t size = shared.size;
    std::array<uint64_t, kMaxKeySize / 8> words{};
    for (size_t at = 0; at < size && size <= kMaxKeySize; at += 8)
      words[at / 8] = shared.words[at / 8];
    const uint64_t records = shared.records;
    if (version == 0 || version % 2 != 0 || shared.version != version) continue;

    group.set_records(records);
    if (size > kMaxKeySize) return group.set_name("a key of " + FormatSize(size));
    const std::string_view key(reinterpret_cast<const char*>(words.data()), size);
    const std::lock_guard lock(mutex_);
    try {
      return group.set_name(
          TruncateText(key_formatter_ ? key_formatter_(key) : std::string(key), kMaxKeySize));
    } catch (const std::exception&) {
      // The task reports the error when it decodes this key.
      return group.set_name("a key that cannot be decoded");
    }
  }
}

}  // namespace faro::internal
