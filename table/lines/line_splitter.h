#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "common/base/buffer.h"
#include "faro/file_ranges.h"

namespace faro::table {

// Splits a file after each LF, starting at any offset.
class LineSplitter {
 public:
  struct LineTooLong {
    std::string_view start;  // The first bytes of the line at offset().
  };

  // The file range must remain valid until the next Seek.
  void Seek(const FileRange& file_range, uint64_t offset);
  // Whether each CR is read as an LF, from the next Seek on.
  void set_translates_cr(bool translates_cr) { translates_cr_ = translates_cr; }
  // The file offset of the next line.
  uint64_t offset() const { return buffer_offset_ + start_; }

  // Returns the next line with its terminator, if any, or an empty view at the end of the file. The
  // view is valid until the next call, and Buffer::kPadding readable bytes follow it. Throws
  // LineTooLong if the line without its terminator exceeds the range's max_record.
  std::string_view Next();
  // Appends `terminator` to `line`, which Next has just returned and must be the file's last line.
  std::string_view AppendTerminator(std::string_view line, std::string_view terminator);
  // Skips a line of any length. Returns false if the file ends first, or the offset `limit` is
  // reached.
  bool Skip(uint64_t limit);

 private:
  // Discards the bytes before `start_` and reads more. Returns false at the end of the file.
  bool Refill();
  std::string_view unread() const { return {buffer_.data() + start_, filled_ - start_}; }

  std::unique_ptr<ByteStream> file_;  // Null after the end of the file.
  bool translates_cr_ = false;
  uint64_t max_record_ = 0;
  size_t read_size_ = 0;
  Buffer buffer_;
  uint64_t buffer_offset_ = 0;  // The file offset of `buffer_`.
  size_t start_ = 0;
  size_t filled_ = 0;
};

}  // namespace faro::table
