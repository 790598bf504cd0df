#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace faro {

// A sequential input stream.
class Source {
 public:
  virtual ~Source() = default;
  // Reads into `buffer`, which must not be empty. Returns the byte count, or 0 at the end of the
  // stream.
  virtual size_t Read(std::span<char> buffer) = 0;
};

// Reads from `bytes`, which must outlive the source.
class MemorySource : public Source {
 public:
  explicit MemorySource(std::string_view bytes) : unread_(bytes) {}
  size_t Read(std::span<char> buffer) override {
    const size_t count = unread_.copy(buffer.data(), buffer.size());
    unread_.remove_prefix(count);
    return count;
  }

 private:
  std::string_view unread_;
};

// A sequential output stream. The output is complete only after Finish has returned.
class Sink {
 public:
  virtual ~Sink() = default;
  virtual void Write(std::string_view bytes) = 0;
  // Returns the size of the file.
  virtual uint64_t Finish() = 0;
  // After Finish: the file's GetFileVersion, or 0 unless this sink wrote it through a descriptor.
  virtual uint64_t file_version() const { return 0; }
};

}  // namespace faro
