#pragma once

#include <cstdint>
#include <string_view>

#include "faro/stream.h"

namespace faro {

inline constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

// The lines of a map task's split, without line terminators. A split may cover several files.
class Lines : public BatchStream<std::string_view> {
 public:
  // The current line's file, and the line's byte offset in the decompressed content.
  virtual std::string_view path() const = 0;
  virtual uint64_t offset() const = 0;
  // The file's name as the user specified it.
  virtual std::string_view name() const { return path(); }
  // The size of the line terminator: 2 for CRLF, and 0 for an unterminated last line.
  virtual size_t terminator_size() const = 0;

 protected:
  ~Lines() = default;
};

}  // namespace faro
