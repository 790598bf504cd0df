#include "jobs/streaming/pipe_lines.h"

#include <fcntl.h>

#include "common/base/byte_scan.h"
#include "common/base/progress.h"

namespace faro::streaming {

PipeLines::PipeLines(size_t max_line_size, Handler handler)
    : max_line_size_(max_line_size),
      handler_(std::move(handler)),
      terminator_offsets_(kPipeSize + 64) {}

File PipeLines::Open() {
  File writer;
  std::tie(pipe_, writer) = File::CreatePipe();
  fcntl(pipe_.descriptor(), F_SETPIPE_SZ, kPipeSize);
  return writer;
}

void PipeLines::Read() {
  if (buffer_.size() < buffered_size_ + kPipeSize) buffer_.Resize(2 * buffered_size_ + kPipeSize);
  char* const new_bytes = buffer_.data() + buffered_size_;
  const size_t count = pipe_.ReadSome({new_bytes, kPipeSize});
  if (count == 0) return Close();
  RecordProgress();

  const char* start = buffer_.data();
  for (const uint32_t offset :
       std::span(terminator_offsets_)
           .first(FindBytes({new_bytes, count}, kLineTerminators, terminator_offsets_.data()))) {
    const char* const end = new_bytes + offset;
    if (!after_cr_ || *end != '\n' || end != start) handler_({start, end});
    after_cr_ = *end == '\r';
    start = end + 1;
  }
  buffered_size_ = new_bytes + count - start;
  if (start != buffer_.data()) std::memmove(buffer_.data(), start, buffered_size_);
  if (buffered_size_ > max_line_size_) handler_({buffer_.data(), std::exchange(buffered_size_, 0)});
}

void PipeLines::Close() {
  pipe_ = File();
  if (buffered_size_ > 0) handler_({buffer_.data(), std::exchange(buffered_size_, 0)});
}

}  // namespace faro::streaming
