#pragma once

#include <functional>
#include <vector>

#include "common/base/buffer.h"
#include "common/base/file.h"

namespace faro::streaming {

// Splits the data from a pipe into lines, which end at LF, CRLF or a bare CR.
class PipeLines {
 public:
  using Handler = std::function<void(std::string_view line)>;

  // An unterminated line is passed to `handler` as soon as it exceeds `max_line_size`.
  PipeLines(size_t max_line_size, Handler handler);

  // Creates the pipe, and returns its write end.
  File Open();
  // Returns -1 once the pipe is closed.
  int descriptor() const { return pipe_.descriptor(); }
  // Reads the available bytes, and blocks if there are none.
  void Read();
  // Closes the pipe, and passes an unterminated last line to the handler.
  void Close();

 private:
  size_t max_line_size_;
  Handler handler_;
  File pipe_;
  Buffer buffer_;
  size_t buffered_size_ = 0;  // The size of the incomplete line in buffer_.
  bool after_cr_ = false;
  std::vector<uint32_t> terminator_offsets_;
};

// A larger pipe causes fewer context switches between the two processes.
inline constexpr size_t kPipeSize = 256 << 10;

}  // namespace faro::streaming
