#include "engine/run_reader.h"

#include <algorithm>

#include "common/base/error.h"
#include "common/base/progress.h"
#include "engine/block_codec.h"

namespace faro {
namespace {

constexpr size_t kHeaderSize = sizeof(BlockHeader);

}  // namespace

size_t RunFiles::ReadAt(const std::string& path, uint64_t offset, std::span<char> destination) {
  if (const auto found = open_files_.find(path); found != open_files_.end())
    return found->second.ReadAt(offset, destination);
  File file = File::Open(path);
  const size_t count = file.ReadAt(offset, destination);
  if (open_files_.size() < kMaxOpen) open_files_.emplace(path, std::move(file));
  return count;
}

RunReader::RunReader(Run run, RunFiles& files)
    : run_(std::move(run)), files_(&files), buffer_(run_.extent.max_block_size + 2 * kHeaderSize) {}

bool RunReader::NextBlock() {
  char* const block = buffer_.data();
  const uint64_t remaining = run_.extent.length - position_;
  if (remaining < kHeaderSize) ThrowCorruptRunError("the terminating block is missing");
  if (position_ == 0) {
    ReadAt(0, std::min(remaining, run_.extent.max_block_size + kHeaderSize), block);
  } else {
    StoreUnaligned(block, next_header_);
  }

  const auto header = LoadUnaligned<BlockHeader>(block);
  const uint64_t size = kHeaderSize + uint64_t{header.size};
  if (size > std::min(remaining, run_.extent.max_block_size))
    ThrowCorruptRunError(fmt::format("invalid block size {} at offset {}", size, position_));
  if (position_ > 0) {
    ReadAt(position_ + kHeaderSize, std::min(size, remaining - kHeaderSize), block + kHeaderSize);
  }
  if (header.checksum != ComputeBlockChecksum({block, size}))
    ThrowCorruptRunError(fmt::format("checksum mismatch in the block at offset {}", position_));
  if (header.sequence != sequence_++)
    ThrowCorruptRunError(fmt::format("unexpected block sequence number {}; expected {}",
                                     header.sequence, sequence_ - 1));
  RecordProgress(size);

  next_header_ = LoadUnaligned<BlockHeader>(block + size);
  size_t record_bytes = header.size;
  if (header.version == kCompressedBlockVersion) {
    const std::span<char> record_buffer(block + kHeaderSize,
                                        run_.extent.max_block_size - kHeaderSize);
    const std::optional<size_t> decompressed_size = DecompressRecords(record_buffer, header.size);
    if (!decompressed_size)
      ThrowCorruptRunError(fmt::format("cannot decompress the block at offset {}", position_));
    record_bytes = *decompressed_size;
  } else if (header.version != kUncompressedBlockVersion) {
    ThrowCorruptRunError(fmt::format("unsupported block version {}; expected {} or {}",
                                     header.version, kUncompressedBlockVersion,
                                     kCompressedBlockVersion));
  }

  position_ += size;
  records_ += header.records;
  key_width_ = header.key_width;
  next_ = block + kHeaderSize;
  block_end_ = next_ + record_bytes;
  if (NextInBlock()) return true;
  if (position_ != run_.extent.length || records_ != run_.extent.records)
    ThrowCorruptRunError(
        fmt::format("the run ends after {} bytes and {} records; expected {} and {}", position_,
                    records_, run_.extent.length, run_.extent.records));
  return false;
}

void RunReader::ReadAt(uint64_t position, size_t size, char* destination) const {
  if (size == 0) return;
  try {
    if (files_->ReadAt(run_.file, run_.extent.offset + position, {destination, size}) == size)
      return;
  } catch (const Error&) {
    std::error_code ignored;
    if (fs::exists(run_.file, ignored)) throw;
    ThrowCorruptRunError("the file does not exist");
  }
  ThrowCorruptRunError("the file is truncated");
}

void RunReader::ThrowCorruptRunError(std::string_view cause) const {
  throw CorruptRun(fmt::format("the sorted run at byte {} of {} is corrupt: {}", run_.extent.offset,
                               run_.file, cause),
                   run_.map_attempt);
}

}  // namespace faro
