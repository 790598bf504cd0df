#pragma once

#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>
#include <tuple>

namespace faro {

// Uninitialised bytes, followed by kPadding bytes so that a wide load may start at any offset.
class Buffer {
 public:
  static constexpr size_t kPadding = 64;

  explicit Buffer(size_t size = 0) { Resize(size); }

  // Preserves the content. A large buffer is remapped, not copied, so it is never resident twice.
  void Resize(size_t size) {
    void* const resized = std::realloc(data_.get(), size + kPadding);
    if (resized == nullptr) throw std::bad_alloc();
    std::ignore = data_.release();
    data_.reset(static_cast<char*>(resized));
    std::memset(data_.get() + size, 0, kPadding);
    size_ = size;
  }

  char* data() const { return data_.get(); }
  size_t size() const { return size_; }

 private:
  struct FreeDeleter {
    void operator()(char* bytes) const { std::free(bytes); }
  };
  std::unique_ptr<char, FreeDeleter> data_;
  size_t size_ = 0;
};

}  // namespace faro
