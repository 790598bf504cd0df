#include "table/lines/line_splitter.h"

#include <algorithm>
#include <cstring>

#include "common/base/bytes.h"

namespace faro::table {
namespace {

// Reads start small, since a sample or a file's preamble needs few bytes.
constexpr size_t kFirstReadSize = 4 * kKiB;
constexpr size_t kMaxReadSize = 128 * kKiB;
constexpr size_t kMaxTerminatorSize = 2;

size_t GetSizeWithoutTerminator(std::string_view line) {
  if (line.ends_with('\n')) line.remove_suffix(1);
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line.size();
}

}  // namespace

void LineSplitter::Seek(const FileRange& file_range, uint64_t offset) {
  file_ = file_range.Open(offset);
  max_record_ = file_range.max_record;
  read_size_ = kFirstReadSize;
  buffer_offset_ = offset;
  start_ = filled_ = 0;
}

std::string_view LineSplitter::Next() {
  size_t end = unread().find('\n');
  while (end == std::string_view::npos) {
    const size_t searched = unread().size();
    if (GetSizeWithoutTerminator(unread()) > max_record_ || !Refill()) break;
    end = unread().find('\n', searched);
  }
  const std::string_view line =
      end == std::string_view::npos ? unread() : unread().substr(0, end + 1);
  if (line.size() > max_record_ && GetSizeWithoutTerminator(line) > max_record_)
    throw LineTooLong{line};
  start_ += line.size();
  return line;
}

std::string_view LineSplitter::AppendTerminator(std::string_view line,
                                                std::string_view terminator) {
  // The read that reached the end of the file left enough free space.
  terminator.copy(buffer_.data() + filled_, kMaxTerminatorSize);
  return {line.data(), line.size() + terminator.size()};
}

bool LineSplitter::Skip(uint64_t limit) {
  do {
    if (const size_t end = unread().find('\n'); end != std::string_view::npos) {
      start_ += end + 1;
      return offset() < limit;
    }
    start_ = filled_;
  } while (offset() < limit && Refill());
  return false;
}

bool LineSplitter::Refill() {
  if (!file_) return false;
  if (start_ > 0) std::memmove(buffer_.data(), buffer_.data() + start_, filled_ - start_);
  buffer_offset_ += start_;
  filled_ -= start_;
  start_ = 0;
  if (buffer_.size() < filled_ + read_size_) buffer_.Resize(2 * filled_ + read_size_);

  const size_t count = file_->Read({buffer_.data() + filled_, read_size_});
  if (translates_cr_) std::ranges::replace(std::span(buffer_.data() + filled_, count), '\r', '\n');
  filled_ += count;
  read_size_ = std::min(2 * read_size_, kMaxReadSize);
  if (count == 0) file_.reset();
  return count > 0;
}

}  // namespace faro::table
