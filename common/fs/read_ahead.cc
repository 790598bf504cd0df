#include "common/fs/read_ahead.h"

#include <future>
#include <utility>

#include "common/base/buffer.h"
#include "common/base/bytes.h"

namespace faro {
namespace {

class ReadAheadSource final : public Source {
 public:
  explicit ReadAheadSource(std::unique_ptr<Source> source) : source_(std::move(source)) {}

  size_t Read(std::span<char> buffer) override {
    if (read_directly_ < kBatchSize) {
      const size_t count = source_->Read(buffer);
      read_directly_ += count;
      return count;
    }
    while (unread_.empty()) {
      if (current_.error) std::rethrow_exception(current_.error);
      if (current_.is_last) return 0;
      if (!next_.valid()) StartBatch(Buffer());
      Buffer recycled_buffer = std::exchange(current_, next_.get()).buffer;
      unread_ = {current_.buffer.data(), current_.size};
      if (!current_.is_last) StartBatch(std::move(recycled_buffer));
    }
    const size_t count = unread_.copy(buffer.data(), buffer.size());
    unread_.remove_prefix(count);
    return count;
  }

 private:
  static constexpr size_t kBatchSize = kMiB;

  struct Batch {
    Buffer buffer;
    size_t size = 0;
    bool is_last = false;
    std::exception_ptr error;  // Thrown after the batch's bytes have been read.
  };

  void StartBatch(Buffer buffer) {
    next_ = std::async(std::launch::async, &ReadAheadSource::ReadBatch, this, std::move(buffer));
  }

  Batch ReadBatch(Buffer buffer) {
    buffer.Resize(kBatchSize);
    Batch batch{std::move(buffer)};
    try {
      while (batch.size < kBatchSize && !batch.is_last) {
        const std::span<char> free_space(batch.buffer.data() + batch.size, kBatchSize - batch.size);
        const size_t count = source_->Read(free_space);
        batch.size += count;
        batch.is_last = count == 0;
      }
    } catch (const std::exception&) {
      batch.error = std::current_exception();
      batch.is_last = true;
    }
    return batch;
  }

  std::unique_ptr<Source> source_;
  uint64_t read_directly_ = 0;
  Batch current_;
  std::string_view unread_;
  // Declared last, so that its thread is joined before `source_` is destroyed.
  std::future<Batch> next_;
};

}  // namespace

std::unique_ptr<Source> NewReadAheadSource(std::unique_ptr<Source> source) {
  return std::make_unique<ReadAheadSource>(std::move(source));
}

}  // namespace faro
