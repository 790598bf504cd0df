#pragma once

#include <cstddef>
#include <iterator>
#include <type_traits>

#include "faro/errors.h"

namespace faro {

namespace internal {

[[noreturn, gnu::cold, gnu::noinline]] inline void ThrowForExhaustedStream() {
  throw BadRecord(
      "a second loop over streamed lines, fields, records or groups would be empty, because the "
      "first loop has read them all; keep what you need from the first loop");
}

}  // namespace internal

// Makes a single-pass range of `Source`, which has `bool Advance()` and `T& current()`.
// An element, and any view inside it, lasts until the next one is reached. A second loop resumes
// after the last element that the first one saw. With `kRejectsEmptySecondLoop`, it throws
// BadRecord if the first one reached the end.
template <class Source, class T, bool kRejectsEmptySecondLoop = false>
class Stream {
 public:
  class iterator {
   public:
    using value_type = std::remove_const_t<T>;
    using difference_type = std::ptrdiff_t;

    [[gnu::always_inline]] explicit iterator(Source* source)
        : source_(source), has_element_(source->Advance()) {}
    T& operator*() const { return source_->current(); }
    T* operator->() const { return &source_->current(); }
    iterator& operator++() {
      has_element_ = source_->Advance();
      if (kRejectsEmptySecondLoop && !has_element_) source_->is_exhausted_ = true;
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const { return !has_element_; }

   private:
    Source* source_;
    bool has_element_;
  };

  // Inlined, so that a source on the stack can stay in registers.
  [[gnu::always_inline]] iterator begin() {
    if (kRejectsEmptySecondLoop && is_exhausted_) internal::ThrowForExhaustedStream();
    return iterator(static_cast<Source*>(this));
  }
  std::default_sentinel_t end() const { return {}; }

  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

 protected:
  // A loop has reached the end. A source that moves on to new elements resets it.
  bool is_exhausted_ = false;

 private:
  friend Source;
  Stream() = default;
  ~Stream() = default;
};

// A Stream over elements that Faro produces a batch at a time.
template <class T>
class BatchStream : public Stream<BatchStream<T>, const T, true> {
 public:
  bool Advance() {
    if (next_ == end_ && !Refill()) return false;
    ++next_;
    return true;
  }
  const T& current() const { return next_[-1]; }

 protected:
  BatchStream() = default;
  ~BatchStream() = default;

  // Points `next_` and `end_` at a batch that is not empty, or returns false.
  virtual bool Refill() = 0;

  const T* next_ = nullptr;
  const T* end_ = nullptr;
};

}  // namespace faro
