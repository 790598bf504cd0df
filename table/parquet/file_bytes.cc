#include "table/parquet/file_bytes.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "table/parquet/limits.h"

namespace faro::table::parquet {

void FileBytes::Prefetch(uint64_t offset, uint64_t size) {
  if (IsPrefetched(offset, size)) return;
  std::string bytes(size, '\0');
  Read(offset, bytes);
  fetched_ = std::move(bytes);
  fetched_offset_ = offset;
}

void FileBytes::Read(uint64_t offset, std::span<char> output) const {
  if (IsPrefetched(offset, output.size())) {
    fetched_.copy(output.data(), output.size(), offset - fetched_offset_);
    return;
  }
  // An S3 response is buffered completely before it is copied, so each read is limited.
  constexpr size_t kMaxStreamReadSize = 8 * kMiB;
  const std::unique_ptr<ByteStream> stream = file_range_->Open(offset);
  while (!output.empty()) {
    const size_t count = stream->Read(output.first(std::min(output.size(), kMaxStreamReadSize)));
    if (count == 0) {
      throw ReadError(fmt::format("the file is truncated: a read at offset {} lacks {} bytes",
                                  offset, output.size()));
    }
    output = output.subspan(count);
  }
}

bool FileBytes::IsPrefetched(uint64_t offset, uint64_t size) const {
  return offset >= fetched_offset_ && offset + size <= fetched_offset_ + fetched_.size();
}

void RangeReader::Start(uint64_t offset, uint64_t end, uint64_t limit) {
  unread_ = {};
  next_offset_ = offset;
  end_ = end;
  limit_ = limit;
  has_skipped_ = false;
}

void RangeReader::Read(std::span<char> output) {
  if (output.size() > unread_.size() && output.size() <= window_size_) FillWindow(output.size());
  CheckRemaining(output.size());
  const size_t buffered = unread_.copy(output.data(), output.size());
  unread_.remove_prefix(buffered);
  if (buffered == output.size()) return;
  file_.Read(next_offset_, output.subspan(buffered));
  next_offset_ += output.size() - buffered;
}

std::string_view RangeReader::ReadView(size_t size, Buffer& fallback_buffer) {
  CheckRemaining(size);
  if (size > window_size_) {
    if (fallback_buffer.size() < size) fallback_buffer.Resize(size);
    Read({fallback_buffer.data(), size});
    return {fallback_buffer.data(), size};
  }
  if (size > unread_.size()) FillWindow(size);
  const std::string_view view = unread_.substr(0, size);
  unread_.remove_prefix(size);
  return view;
}

void RangeReader::Skip(uint64_t size) {
  CheckRemaining(size);
  const uint64_t buffered = std::min<uint64_t>(size, unread_.size());
  unread_.remove_prefix(buffered);
  next_offset_ += size - buffered;
  has_skipped_ = size > buffered;
}

void RangeReader::CheckRemaining(uint64_t size) const {
  if (size > remaining()) {
    ThrowCorruptFileError(
        fmt::format("a page or the footer needs {} bytes, but only {} remain", size, remaining()));
  }
}

void RangeReader::FillWindow(size_t size) {
  CheckRemaining(size);
  const size_t buffered = unread_.size();
  if (buffered > 0) std::memmove(window_.data(), unread_.data(), buffered);

  constexpr uint64_t kHeaderReadSize = 4 * kKiB;
  const bool limits_read_ahead = std::exchange(has_skipped_, false) || next_offset_ >= end_;
  const uint64_t read_ahead_size =
      std::min(limits_read_ahead ? kHeaderReadSize : end_ - next_offset_, limit_ - next_offset_);
  const size_t count =
      std::clamp<uint64_t>(read_ahead_size, size - buffered, window_size_ - buffered);
  if (window_.size() < buffered + count) window_.Resize(buffered + count);
  file_.Read(next_offset_, {window_.data() + buffered, count});
  next_offset_ += count;
  unread_ = {window_.data(), buffered + count};
}

}  // namespace faro::table::parquet
