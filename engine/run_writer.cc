#include "engine/run_writer.h"

#include <algorithm>
#include <array>
#include <utility>

#include "common/base/hash_parts.h"
#include "common/base/progress.h"
#include "engine/block_codec.h"

namespace faro {
namespace {

constexpr size_t kWriteSize = 256 * kKiB;

}  // namespace

RunWriter::RunWriter(const fs::path& path, const engine::Config& config)
    : file_(File::Create(path, 0600)),
      block_size_(config.memory.block_size),
      key_width_(config.key_width),
      compresses_(config.compresses_runs),
      buffer_(kWriteSize + block_size_) {}

RunExtent RunWriter::EndRun() {
  if (block_end_ == 0 && run_.records == 0) return {};
  StartBlock(0);
  SealBlock();
  sequence_ = 0;
  return std::exchange(run_, {.offset = buffer_offset_ + used_});
}

void RunWriter::Finish(std::string_view trailer) {
  Flush();
  file_.Write(trailer);
  file_.Close();
}

void RunWriter::WriteThrough(std::string_view key, std::string_view value) {
  if (block_end_ != 0) SealBlock();
  Flush();

  std::array<char, 16> size_buffer{};
  const std::string_view sizes(
      size_buffer.data(), StoreVarint(StoreVarint(size_buffer.data(), key.size()), value.size()));
  BlockHeader header = MakeNextHeader(ComputeEncodedSize(key, value), 1);
  header.checksum =
      HashParts({ViewAsBytes(header).substr(sizeof header.checksum), sizes, key, value});
  for (const std::string_view part : {ViewAsBytes(header), sizes, key, value}) {
    file_.Write(part);
    buffer_offset_ += part.size();
  }
  UpdateRunStatistics(header, header.size);
}

void RunWriter::StartBlock(size_t first_record_size) {
  if (block_end_ != 0) SealBlock();
  if (used_ >= kWriteSize) Flush();
  block_start_ = used_;
  used_ += sizeof(BlockHeader);
  block_end_ = std::max(block_start_ + block_size_, used_ + first_record_size);
  if (block_end_ > buffer_.size()) buffer_.Resize(block_end_);
}

void RunWriter::SealBlock() {
  char* const start = buffer_.data() + block_start_;
  const std::span<char> records(start + sizeof(BlockHeader), buffer_.data() + used_);
  BlockHeader header = MakeNextHeader(records.size(), std::exchange(block_records_, 0));
  if (const auto compressed_size = compresses_ ? CompressRecords(records) : std::nullopt) {
    header.version = kCompressedBlockVersion;
    header.size = *compressed_size;
    used_ -= records.size() - *compressed_size;
  }
  StoreUnaligned(start, header);
  header.checksum = ComputeBlockChecksum({start, sizeof header + header.size});
  StoreUnaligned(start, header.checksum);
  UpdateRunStatistics(header, records.size());
  block_end_ = 0;
}

BlockHeader RunWriter::MakeNextHeader(size_t record_bytes, uint32_t records) {
  return {.size = static_cast<uint32_t>(record_bytes),
          .records = records,
          .sequence = sequence_++,
          .version = kUncompressedBlockVersion,
          .key_width = key_width_};
}

void RunWriter::UpdateRunStatistics(const BlockHeader& header, size_t record_bytes) {
  digest_ = HashBytes(ViewAsBytes(header.checksum), digest_);
  run_.length += sizeof header + header.size;
  run_.records += header.records;
  run_.max_block_size = std::max(run_.max_block_size, sizeof header + record_bytes);
}

void RunWriter::Flush() {
  file_.Write({buffer_.data(), used_});
  buffer_offset_ += std::exchange(used_, 0);
  RecordProgress();
  // Shrinks the buffer if an oversized record enlarged it.
  if (buffer_.size() > kWriteSize + block_size_) buffer_.Resize(kWriteSize + block_size_);
}

}  // namespace faro
