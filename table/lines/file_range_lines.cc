#include "table/lines/file_range_lines.h"

#include <fmt/core.h>

#include <array>

#include "common/base/text.h"
#include "faro/errors.h"
#include "faro/lines.h"
#include "table/compression.h"

namespace faro::table {
namespace {

enum PreambleKind : char { kNoRecords, kWithoutByteOrderMark, kWithByteOrderMark };

bool IsLineBlank(char byte) { return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n'; }

std::string ReadFirstBytes(const FileRange& file_range, size_t size) {
  const std::unique_ptr<ByteStream> file = file_range.Open(0);
  std::string start(size, '\0');
  size_t bytes_read = 0;
  while (bytes_read < size) {
    const size_t count = file->Read(std::span(start).subspan(bytes_read));
    if (count == 0) break;
    bytes_read += count;
  }
  start.resize(bytes_read);
  return start;
}

bool HasUtf16Prefix(std::string_view start) {
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff")) return true;
  return start.size() >= 4 && (start[0] == 0) != (start[1] == 0) &&
         (start[0] == 0) == (start[2] == 0) && (start[1] == 0) == (start[3] == 0);
}

// Whether the file's first line ends in a CR alone. A CR after punctuation is white space in JSON.
bool HasCrLineTerminators(const FileRange& file_range) {
  const std::unique_ptr<ByteStream> file = file_range.Open(0);
  std::array<char, 4096> block{};
  char previous = '\n';
  bool follows_cr = false;
  for (uint64_t offset = 0; offset <= file_range.max_record;) {
    const size_t count = file->Read(block);
    if (count == 0) break;
    for (const char byte : std::span(block).first(count)) {
      if (byte == '\n') return false;
      if (follows_cr && !IsLineBlank(byte)) return !std::string_view(",:]}").contains(byte);
      if (byte == '\r' && !std::string_view(",:[{").contains(previous)) follows_cr = true;
      if (!IsLineBlank(byte)) previous = byte;
    }
    offset += count;
  }
  return false;
}

}  // namespace

void FileRangeLines::Open(const FileRange& file_range, RowReader::ReadLimit read_limit) {
  file_range_ = &file_range;
  if (path_ != file_range.path) ReadPreamble();
  if (file_range.begin == 0) blank_lines_ += preamble_.blank_lines;

  end_ = 0;
  if (!preamble_.has_records || preamble_.first_record >= file_range.end) return;
  if (file_range.begin <= preamble_.first_record) {
    splitter_.Seek(file_range, preamble_.first_record);
  } else {
    // The line that contains the byte before this range belongs to an earlier range.
    splitter_.Seek(file_range, file_range.begin - 1);
    if (!splitter_.Skip(file_range.end)) return;
  }
  end_ = read_limit == RowReader::ReadLimit::kFileEnd ? UINT64_MAX : file_range.end;
}

bool FileRangeLines::Advance() {
  while (splitter_.offset() < end_ && ReadLine()) {
    if (!text_.empty()) return true;
    if (offset_ < file_range_->end) ++blank_lines_;  // A later range counts later lines.
  }
  return false;
}

void FileRangeLines::ReadPreamble() {
  path_.reset();
  CheckNotCompressed(*file_range_);
  const std::string start = ReadFirstBytes(*file_range_, 4);
  if (HasUtf16Prefix(start)) {
    throw BadInput(
        fmt::format("{}:1: the file is UTF-16; convert it first, with: iconv -f UTF-16 -t UTF-8",
                    file_range_->name));
  }

  preamble_ = {.has_byte_order_mark = start.starts_with(kByteOrderMark)};
  splitter_.set_translates_cr(HasCrLineTerminators(*file_range_));
  splitter_.Seek(*file_range_, 0);
  for (uint64_t skipped = 0; skipped < file_range_->skip_lines; ++skipped) {
    if (!splitter_.Skip(UINT64_MAX)) break;
  }
  while (!preamble_.has_records && ReadLine()) {
    preamble_.line_terminator = bytes_.ends_with("\r\n") ? "\r\n" : "\n";
    preamble_.first_record = offset_;
    preamble_.has_records = !text_.empty();
    if (text_.empty()) ++preamble_.blank_lines;
  }
  path_ = file_range_->path;
}

bool FileRangeLines::ReadLine() {
  offset_ = splitter_.offset();
  try {
    bytes_ = splitter_.Next();
  } catch (const LineSplitter::LineTooLong& line) {
    throw BadInput(fmt::format("{}: the record is longer than --max-record, which is {}: {}{}",
                               file_range_->FormatLocation(offset_),
                               FormatSize(file_range_->max_record), QuoteText(line.start),
                               get_hint_ != nullptr ? get_hint_(line.start) : ""));
  }
  while (bytes_.starts_with(kByteOrderMark)) bytes_.remove_prefix(kByteOrderMark.size());
  if (bytes_.empty()) return false;
  if (bytes_.back() != '\n') {
    bytes_ = splitter_.AppendTerminator(bytes_,
                                        bytes_.back() == '\r' ? "\n" : preamble_.line_terminator);
  }

  std::string_view text = bytes_;
  while (!text.empty() && IsLineBlank(text.back())) text.remove_suffix(1);
  while (!text.empty() && IsLineBlank(text.front())) text.remove_prefix(1);
  text_ = text;
  return true;
}

char EncodePreambleKind(const FileRangeLines& lines) {
  if (!lines.preamble().has_records) return kNoRecords;
  return lines.preamble().has_byte_order_mark ? kWithByteOrderMark : kWithoutByteOrderMark;
}

std::optional<std::string> BuildPlanHeader(std::span<const std::string> range_metadata_list) {
  for (const std::string& range_metadata : range_metadata_list) {
    if (range_metadata.front() == kWithoutByteOrderMark) return "";
    if (range_metadata.front() == kWithByteOrderMark) return std::string(kByteOrderMark);
  }
  return std::nullopt;
}

}  // namespace faro::table
