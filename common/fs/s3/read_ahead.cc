#include "common/fs/s3/read_ahead.h"

#include <algorithm>

#include "common/base/bytes.h"
#include "common/fs/s3/client.h"

namespace faro::s3 {
namespace {

constexpr uint64_t kBlockSize = 4 * kMiB;
constexpr uint64_t kMaxPrefetchBytes = 48 * kMiB;
constexpr size_t kMaxPrefetchBlocks = 32;

}  // namespace

ReadAhead::ReadAhead(std::vector<Range> expected, std::stop_token stop)
    : expected_(std::move(expected)), stop_(std::move(stop)) {
  // A LineReader starts one byte before its range, and its last read extends past the end.
  for (Range& range : expected_) {
    const uint64_t end = range.offset + range.length + std::min(range.length, kBlockSize);
    if (range.offset > 0) --range.offset;
    range.length = std::min(end, range.file.size) - range.offset;
  }
}

void ReadAhead::Read(const InputFile& file, uint64_t offset, std::span<char> buffer) {
  while (!buffer.empty()) {
    size_t count = CopyFromBlocks(file, offset, buffer);
    if (count == 0) {
      RestartPrefetchAt(file, offset);
      count = CopyFromBlocks(file, offset, buffer);
    }
    if (count == 0) {
      const std::string bytes = Client(stop_).Read(file.path, file.etag, offset, buffer.size());
      count = bytes.copy(buffer.data(), buffer.size());
    }
    offset += count;
    buffer = buffer.subspan(count);
  }
  last_path_ = file.path;
  last_end_ = offset;
}

size_t ReadAhead::CopyFromBlocks(const InputFile& file, uint64_t offset, std::span<char> buffer) {
  const auto found = std::ranges::find_if(blocks_, [&](const Block& block) {
    return block.file->path == file.path && offset >= block.offset &&
           offset < block.offset + block.length;
  });
  if (found == blocks_.end()) return 0;
  DropBlocks(found - blocks_.begin());
  Block& block = blocks_.front();
  size_t count = 0;
  {
    const std::stop_callback on_stop(stop_, [&] { block.thread.request_stop(); });
    count = block.bytes.get().copy(buffer.data(), buffer.size(), offset - block.offset);
  }
  if (offset + count == block.offset + block.length) {
    DropBlocks(1);
    target_block_count_ = std::min(2 * target_block_count_, kMaxPrefetchBlocks);
  }
  RequestMoreBlocks();
  return count;
}

void ReadAhead::RestartPrefetchAt(const InputFile& file, uint64_t offset) {
  const bool is_sequential = file.path == last_path_ && offset == last_end_;
  for (size_t index = unrequested_.range; index < expected_.size(); ++index) {
    const Range& range = expected_[index];
    const uint64_t start =
        std::max(range.offset, index == unrequested_.range ? unrequested_.offset : 0);
    if (range.file.path != file.path || offset < start || offset >= range.offset + range.length)
      continue;
    if (!is_sequential && offset > range.offset + 1) return;
    DropBlocks(blocks_.size());
    unrequested_ = {index, offset};
    target_block_count_ = 2;
    return RequestMoreBlocks();
  }
}

void ReadAhead::RequestMoreBlocks() {
  uint64_t bytes_ahead = 0;
  for (const Block& block : blocks_) bytes_ahead += block.length;
  while (unrequested_.range < expected_.size() && blocks_.size() < target_block_count_ &&
         bytes_ahead + kBlockSize <= kMaxPrefetchBytes) {
    const Range& range = expected_[unrequested_.range];
    const uint64_t offset = std::max(unrequested_.offset, range.offset);
    const uint32_t length = std::min(kBlockSize, range.offset + range.length - offset);
    if (length == 0) {
      unrequested_ = {unrequested_.range + 1, 0};
      continue;
    }
    std::packaged_task read([&file = range.file, offset, length](std::stop_token stop) {
      return Client(std::move(stop)).Read(file.path, file.etag, offset, length);
    });
    std::shared_future<std::string> bytes = read.get_future();
    blocks_.push_back(
        {&range.file, offset, length, std::move(bytes), std::jthread(std::move(read))});
    unrequested_.offset = offset + length;
    bytes_ahead += length;
  }
}

void ReadAhead::DropBlocks(size_t count) {
  for (size_t index = 0; index < count; ++index) blocks_[index].thread.request_stop();
  blocks_.erase(blocks_.begin(), blocks_.begin() + static_cast<ptrdiff_t>(count));
}

}  // namespace faro::s3
