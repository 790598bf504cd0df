#include "sdk/runtime/group_reader.h"

#include <algorithm>
#include <utility>

#include "common/base/text.h"
#include "faro/record.h"

namespace faro::internal {
namespace {

constexpr size_t kMaxNamedKeySize = 64 * kKiB;

}  // namespace

void ThrowSecondLoopError() {
  throw BadRecord(
      "a second loop over a group cannot start again, because its records are streamed; keep what "
      "you need from the first loop");
}

bool GroupReader::NextGroup() {
  while (Refill()) {
  }
  next_ = end_;
  is_exhausted_ = false;
  if (group_records_ > max_group_records_) {
    max_group_records_ = group_records_;
    largest_key_size_ = first_key_.size();
    largest_key_ = first_key_.substr(0, kMaxNamedKeySize);
    if (!shuffle_.ungrouped) monitor_.UpdateLargestGroup(first_key_, group_records_);
  }
  group_records_ = 0;
  return latch_.Guard([this] {
    has_group_ = FillPending();
    if (!has_group_) return false;
    const std::string_view key = pending_.front().key();
    if (key.size() > first_key_copy_.size()) first_key_copy_.Resize(key.size());
    first_key_ = {first_key_copy_.data(), key.copy(first_key_copy_.data(), key.size())};
    if (shuffle_.group_prefix && !shuffle_.ungrouped)
      prefix_size_ = std::min(shuffle_.group_prefix(key), key.size());
    if (!shuffle_.ungrouped) monitor_.StartGroup(first_key_);
    ++groups_;
    return in_group_ = at_first_record_ = true;
  });
}

std::string GroupReader::FormatErrorSuffix() const {
  if (!has_group_ || shuffle_.ungrouped) return "";
  const std::string name =
      shuffle_.name_group ? shuffle_.name_group(first_key_) : std::string(first_key_);
  return ", in the group " + QuoteText(name);
}

pb::Group GroupReader::largest_group() const {
  pb::Group group;
  group.set_records(max_group_records_);
  if (largest_key_size_ > kMaxNamedKeySize) {
    group.set_name("a key of " + FormatSize(largest_key_size_));
  } else if (max_group_records_ > 0) {
    group.set_name(shuffle_.name_group ? shuffle_.name_group(largest_key_) : largest_key_);
  }
  return group;
}

void GroupReader::Drain() {
  while (FillPending()) pending_ = {};
}

bool GroupReader::Refill() {
  return in_group_ && latch_.Guard([this] {
    next_ = end_ = batch_.data();
    if (!FillPending()) return in_group_ = false;
    if (shuffle_.ungrouped) {
      TakeWhile([](const RecordView&) { return true; });
    } else if (shuffle_.same_group) {
      TakeWhile(
          [&](const RecordView& next) { return shuffle_.same_group(first_key_, next.key()); });
    } else if (!shuffle_.group_prefix) {
      TakeWhile([&](const RecordView& next) { return next.key() == first_key_; });
    } else if (const size_t size = prefix_size_; size <= sizeof(uint64_t)) {
      TakeWhile([size, prefix = LoadPrefix(first_key_.data(), size)](const RecordView& next) {
        return LoadPrefix(next.data, size) == prefix && next.key_size >= size;
      });
    } else {
      TakeWhile([prefix = first_key_.substr(0, size)](const RecordView& next) {
        return next.key().starts_with(prefix);
      });
    }
    return next_ != end_;
  });
}

bool GroupReader::FillPending() {
  if (pending_.empty()) {
    pending_ = merger_.Next();
    records_ += pending_.size();
  }
  return !pending_.empty();
}

void GroupReader::TakeWhile(const auto& in_group) {
  const std::span<const RecordView> records =
      pending_.first(std::min(pending_.size(), batch_.size()));
  // The first record always belongs to its group, regardless of `in_group`, so that reading
  // advances.
  size_t count = 0;
  if (std::exchange(at_first_record_, false))
    batch_[count++] = {records[0].key(), records[0].value()};
  for (; count < records.size() && in_group(records[count]); ++count) {
    batch_[count] = {records[count].key(), records[count].value()};
  }
  in_group_ = count == records.size();
  pending_ = pending_.subspan(count);
  end_ = next_ + count;
  group_records_ += count;
  if (!shuffle_.ungrouped) monitor_.SetRecordCount(group_records_);
}

}  // namespace faro::internal
