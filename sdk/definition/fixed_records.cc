// Reads inputs of fixed-width records.

#include <fmt/core.h>

#include <algorithm>

#include "common/base/buffer.h"
#include "common/base/bytes.h"
#include "faro/raw_job.h"
#include "sdk/definition/error_context.h"

namespace faro {
namespace {

class SplitRecords final : public FixedRecords {
 public:
  SplitRecords(FileRanges& file_ranges, size_t width, Counter count)
      : file_ranges_(file_ranges),
        width_(width),
        record_counter_(count),
        buffer_(std::max<size_t>(1, 128 * kKiB / width) * width) {
    for (size_t at = 0; at < buffer_.size(); at += width)
      records_.emplace_back(buffer_.data() + at, width);
  }

  std::string_view file() const override { return file_ranges_.current().name; }
  uint64_t number() const override { return records_read_ - (end_ - next_); }

 private:
  bool Refill() override {
    for (;;) {
      if (const size_t count = bytes_ ? Read() : 0) {
        next_ = records_.data();
        end_ = next_ + count;
        records_read_ += count;
        record_counter_.Add(static_cast<int64_t>(count));
        return true;
      }
      if (!file_ranges_.Advance()) return false;
      records_read_ = CountRecordsBefore(file_ranges_.current().begin);
      bytes_ = file_ranges_.current().Open(records_read_ * width_);
    }
  }

  uint64_t CountRecordsBefore(uint64_t offset) const {
    return offset / width_ + (offset % width_ != 0);
  }

  // Fills `buffer_` from the current file range, and returns the number of records read.
  size_t Read() {
    const size_t required_size =
        width_ *
        std::min(records_.size(), CountRecordsBefore(file_ranges_.current().end) - records_read_);
    size_t filled = 0;
    for (size_t count = 1; count > 0 && filled < required_size; filled += count) {
      count = bytes_->Read({buffer_.data() + filled, required_size - filled});
    }
    if (filled % width_ != 0) {
      throw BadInput(fmt::format("{}: record {}, the last, has {} bytes where each must have {}",
                                 file(), records_read_ + filled / width_ + 1, filled % width_,
                                 width_));
    }
    return filled / width_;
  }

  FileRanges& file_ranges_;
  size_t width_;
  Counter record_counter_;
  Buffer buffer_;
  std::vector<std::string_view> records_;  // A view of each record position in `buffer_`.
  std::unique_ptr<ByteStream> bytes_;
  uint64_t records_read_ = 0;  // The file's record count up to the end of the buffer.
};

}  // namespace

void RawJob::MapFixed(std::string_view input, size_t width,
                      std::function<void(FixedRecords&, RawEmitter&)> map) {
  if (width == 0 || width > kGiB)
    RejectArguments(fmt::format("invalid record width {}; expected from 1 byte to 1G", width));
  MapFileRanges(
      input, [this, width, map = std::move(map)](FileRanges& file_ranges, RawEmitter& out) {
        SplitRecords records(file_ranges, width, Counter("map_input_records"));
        try {
          map(records, out);
        } catch (const std::exception& error) {
          internal::RethrowWithContext(error, [&] {
            return fmt::format("{}: record {}: {}", records.file(), records.number(), error.what());
          });
        }
      });
}

}  // namespace faro
