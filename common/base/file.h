#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace faro {

namespace fs = std::filesystem;

// Owns a file descriptor, which child processes do not inherit. Every failure throws an Error that
// includes name().
class File {
 public:
  File() = default;
  File(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {}
  File(File&& other) noexcept { *this = std::move(other); }
  File& operator=(File&& other) noexcept;
  ~File();

  static File Open(const fs::path& path);
  // The file must not exist yet.
  static File Create(const fs::path& path, mode_t mode = 0666);
  // Opens `path` for writing at `offset`. Creates the file if it is missing, and never truncates
  // it.
  static File OpenToWrite(const fs::path& path, uint64_t offset);
  // Duplicates a `descriptor` that the process inherited. The File owns only the duplicate.
  static File Duplicate(int descriptor, std::string name);
  // Returns the read end, then the write end.
  static std::pair<File, File> CreatePipe();
  static std::pair<File, File> CreateSocketPair();

  // Reads the available bytes, blocking only for the first. Returns their count, or 0 at EOF.
  size_t ReadSome(std::span<char> buffer) const;
  // Read and ReadAt fill `buffer` unless they reach EOF first, and return the byte count.
  size_t Read(std::span<char> buffer) const;
  size_t ReadAt(uint64_t offset, std::span<char> buffer) const;
  std::string ReadToEnd() const;
  void Write(std::string_view bytes) const;

  // After a failure the file's content is unknown: discard it, never sync again.
  void Sync() const;
  // Throws the write errors that network file systems defer until close().
  void Close();
  // Takes an exclusive advisory lock until the file is closed. Returns false if it is already
  // locked.
  bool TryLock() const;

  uint64_t GetSize() const;
  int descriptor() const { return descriptor_; }
  const std::string& name() const { return name_; }

 private:
  int descriptor_ = -1;
  std::string name_;
};

}  // namespace faro
