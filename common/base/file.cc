#include "common/base/file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include "common/base/error.h"

namespace faro {
namespace {

// Repeats a read or write that was interrupted or would block. An inherited descriptor may be
// non-blocking, and its flags are shared with the parent, so they are left unchanged.
ssize_t TransferBlocking(int descriptor, short events, const auto& transfer) {
  for (;;) {
    const ssize_t count = TEMP_FAILURE_RETRY(transfer());
    if (count >= 0 || errno != EAGAIN) return count;
    pollfd request{.fd = descriptor, .events = events};
    poll(&request, 1, -1);
  }
}

}  // namespace

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(name_, other.name_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

File File::Open(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) throw MakeSystemError("open", path.native());
  return {descriptor, path};
}

File File::Create(const fs::path& path, mode_t mode) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (descriptor < 0) throw MakeSystemError("create", path.native());
  return {descriptor, path};
}

File File::OpenToWrite(const fs::path& path, uint64_t offset) {
  File file(open(path.c_str(), O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666), path);
  if (file.descriptor_ < 0 || lseek(file.descriptor_, offset, SEEK_SET) < 0) {
    throw MakeSystemError("open", path.native());
  }
  return file;
}

File File::Duplicate(int descriptor, std::string name) {
  const int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
  if (copy < 0) throw MakeSystemError("duplicate the descriptor of", name);
  return {copy, std::move(name)};
}

std::pair<File, File> File::CreatePipe() {
  std::array<int, 2> descriptors{};
  if (pipe2(descriptors.data(), O_CLOEXEC) != 0) throw MakeSystemError("create", "a pipe");
  return {File(descriptors[0], "a pipe"), File(descriptors[1], "a pipe")};
}

std::pair<File, File> File::CreateSocketPair() {
  std::array<int, 2> descriptors{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, descriptors.data()) != 0) {
    throw MakeSystemError("create", "a socket");
  }
  return {File(descriptors[0], "a socket"), File(descriptors[1], "a socket")};
}

size_t File::ReadSome(std::span<char> buffer) const {
  const ssize_t count = TransferBlocking(
      descriptor_, POLLIN, [&] { return read(descriptor_, buffer.data(), buffer.size()); });
  if (count < 0) throw MakeSystemError("read", name_);
  return count;
}

size_t File::Read(std::span<char> buffer) const {
  size_t bytes_read = 0;
  while (bytes_read < buffer.size()) {
    const size_t count = ReadSome(buffer.subspan(bytes_read));
    if (count == 0) break;
    bytes_read += count;
  }
  return bytes_read;
}

size_t File::ReadAt(uint64_t offset, std::span<char> buffer) const {
  size_t bytes_read = 0;
  while (bytes_read < buffer.size()) {
    const ssize_t count = TEMP_FAILURE_RETRY(
        pread(descriptor_, &buffer[bytes_read], buffer.size() - bytes_read, offset + bytes_read));
    if (count < 0) throw MakeSystemError("read", name_);
    if (count == 0) break;
    bytes_read += count;
  }
  return bytes_read;
}

std::string File::ReadToEnd() const {
  std::string content;
  std::array<char, 65536> chunk;
  while (const size_t count = ReadSome(chunk)) content.append(chunk.data(), count);
  return content;
}

void File::Write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = TransferBlocking(
        descriptor_, POLLOUT, [&] { return write(descriptor_, bytes.data(), bytes.size()); });
    if (count < 0) throw MakeSystemError("write", name_);
    bytes.remove_prefix(count);
  }
}

void File::Sync() const {
  if (fsync(descriptor_) != 0) throw MakeSystemError("sync", name_);
}

void File::Close() {
  if (descriptor_ >= 0 && close(std::exchange(descriptor_, -1)) != 0) {
    throw MakeSystemError("close", name_);
  }
}

bool File::TryLock() const {
  if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return true;
  if (errno != EWOULDBLOCK) throw MakeSystemError("lock", name_);
  return false;
}

uint64_t File::GetSize() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) throw MakeSystemError("stat", name_);
  return status.st_size;
}

}  // namespace faro
