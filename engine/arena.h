#pragma once

#include <sys/mman.h>

#include <new>

#include "common/base/buffer.h"

namespace faro::engine {

// A large, padded block of memory that becomes resident only as it is used.
class Arena {
 public:
  explicit Arena(size_t size)
      : size_(size),
        data_(mmap(nullptr, size + Buffer::kPadding, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)) {
    if (data_ == MAP_FAILED) throw std::bad_alloc();
    madvise(data_, size, MADV_HUGEPAGE);  // Huge pages reduce page faults and TLB misses.
  }
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() { munmap(data_, size_ + Buffer::kPadding); }

  template <class T = char>
  T* data() const {
    return static_cast<T*>(data_);
  }
  size_t size() const { return size_; }

 private:
  size_t size_;
  void* data_;
};

}  // namespace faro::engine
