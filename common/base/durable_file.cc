#include "common/base/durable_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/bytes.h"
#include "common/base/error.h"
#include "common/base/hash.h"

namespace faro {
namespace {

constexpr size_t kBatchSize = 2 * kMiB;  // A huge page.
constexpr uint64_t kMinBytesToSync = 32 * kMiB;

// Only a whole batch is aligned as O_DIRECT needs. A file system may reject O_DIRECT at fcntl or at
// write, and a short write leaves an unaligned rest; those bytes go through the page cache.
void WriteBatchToFile(const File& file, std::string_view bytes) {
  if (bytes.size() == kBatchSize && fcntl(file.descriptor(), F_SETFL, O_DIRECT) == 0) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(file.descriptor(), bytes.data(), bytes.size()));
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (errno != EINVAL && errno != EOPNOTSUPP) {
      throw MakeSystemError("write", file.name());
    }
    fcntl(file.descriptor(), F_SETFL, 0);
  }
  file.Write(bytes);
}

}  // namespace

DurableFile::DurableFile(File file, uint64_t offset)
    : file_(std::move(file)), begin_(offset % kBatchSize), end_(begin_) {}

void DurableFile::Write(std::string_view bytes) {
  while (!bytes.empty()) {
    const size_t count = bytes.copy(GetFreeSpace().data(), GetFreeSpace().size());
    bytes.remove_prefix(count);
    AdvanceWriteOffset(count);
  }
}

void DurableFile::AppendFile(const fs::path& source_path) {
  const File source = File::Open(source_path);
  while (const size_t count = source.Read(GetFreeSpace())) AdvanceWriteOffset(count);
  CheckWriteBack(source);
}

uint64_t DurableFile::Finish() {
  if (pending_write_.valid()) pending_write_.get();
  WriteBatchToFile(file_, {current_batch_.get() + begin_, end_ - begin_});
  if (pending_sync_.valid()) pending_sync_.get();
  file_.Sync();
  const uint64_t version = GetFileVersion(file_);
  file_.Close();
  return version;
}

DurableFile::Batch DurableFile::AllocateBatch() {
  Batch batch(static_cast<char*>(std::aligned_alloc(kBatchSize, kBatchSize)), std::free);
  if (!batch) throw std::bad_alloc();
  // A disk writes from contiguous memory twice as fast as from 512 scattered pages.
  madvise(batch.get(), kBatchSize, MADV_HUGEPAGE);
  return batch;
}

std::span<char> DurableFile::GetFreeSpace() const {
  return {current_batch_.get() + end_, kBatchSize - end_};
}

void DurableFile::AdvanceWriteOffset(size_t count) {
  end_ += count;
  if (end_ == kBatchSize) WriteBatch();
}

void DurableFile::WriteBatch() {
  if (pending_write_.valid()) pending_write_.get();
  StartBackgroundSync();
  std::swap(current_batch_, in_flight_batch_);
  const std::string_view bytes(in_flight_batch_.get() + begin_, end_ - begin_);
  pending_write_ = std::async(std::launch::async, WriteBatchToFile, std::cref(file_), bytes);
  unsynced_bytes_ += bytes.size();
  begin_ = end_ = 0;
}

void DurableFile::StartBackgroundSync() {
  if (unsynced_bytes_ < kMinBytesToSync) return;
  if (pending_sync_.valid()) {
    if (pending_sync_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return;
    pending_sync_.get();  // The kernel reports a failed write to one sync only.
  }
  unsynced_bytes_ = 0;
  pending_sync_ = std::async(std::launch::async, [this] { file_.Sync(); });
}

void CheckWriteBack(const File& file) {
  // Starts no write, but reports earlier write-back errors.
  if (sync_file_range(file.descriptor(), 0, 0, SYNC_FILE_RANGE_WAIT_BEFORE) == 0) return;
  if (errno != ENOSYS) throw MakeSystemError("store", file.name());
  file.Sync();  // Slower, but reports the same errors.
}

uint64_t GetFileVersion(const File& file) {
  struct stat status{};
  if (fstat(file.descriptor(), &status) != 0) throw MakeSystemError("examine", file.name());
  return GetFileVersion(status);
}

uint64_t GetFileVersion(const struct stat& status) {
  return HashBytes(fmt::format("{} {} {} {}", status.st_ino, status.st_size, status.st_ctim.tv_sec,
                               status.st_ctim.tv_nsec));
}

}  // namespace faro
