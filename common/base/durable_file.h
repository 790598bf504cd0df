#pragma once

#include <sys/stat.h>

#include <cstdlib>
#include <future>
#include <memory>

#include "common/base/file.h"

namespace faro {

// A file that must be persisted. A second thread writes it in batches, bypassing the page cache
// where the file system supports that. A third thread syncs it while it grows; otherwise all data
// would stay in the disk's write cache until the final sync.
class DurableFile {
 public:
  // `offset` is the current position of `file`.
  explicit DurableFile(File file, uint64_t offset = 0);
  DurableFile(DurableFile&&) = delete;

  void Write(std::string_view bytes);
  // Appends the whole content of the file at `source_path`.
  void AppendFile(const fs::path& source_path);
  // Syncs and closes it. Returns its GetFileVersion.
  uint64_t Finish();

 private:
  using Batch = std::unique_ptr<char, decltype(&std::free)>;

  static Batch AllocateBatch();
  std::span<char> GetFreeSpace() const;
  void AdvanceWriteOffset(size_t count);
  // Waits until the previous batch is written, then starts to write the current batch.
  void WriteBatch();
  void StartBackgroundSync();

  File file_;
  // Batches cover aligned ranges of the file, so only the first and the last can be partial.
  Batch current_batch_ = AllocateBatch();
  Batch in_flight_batch_ = AllocateBatch();
  size_t begin_;
  size_t end_;
  uint64_t unsynced_bytes_ = 0;
  // Both futures complete before `file_` is closed.
  std::future<void> pending_write_;
  std::future<void> pending_sync_;
};

// Call this after reading a `file` that was never synced. Throws if the kernel's write-back of the
// file has failed, since the read may then have returned other bytes than were written.
void CheckWriteBack(const File& file);

// A hash of the inode number, size and ctime. Any write to the file, and any copy, has another.
uint64_t GetFileVersion(const File& file);
uint64_t GetFileVersion(const struct stat& status);

}  // namespace faro
