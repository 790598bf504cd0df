#include "common/fs/line_reader.h"

#include <algorithm>
#include <cstring>
#include <limits>

#include "common/base/byte_scan.h"
#include "common/base/bytes.h"
#include "common/base/text.h"
#include "common/fs/compression_signatures.h"
#include "common/fs/decompress.h"

namespace faro {
namespace {

// Small enough that the text, its positions and its views stay in the first-level cache.
constexpr size_t kScanSize = 8 * kKiB;

Error MakeLineError(const InputFile& file, uint64_t line, std::string_view cause) {
  return {ErrorKind::kBadInput, "{}:{}: {}", file.name, line, cause};
}

}  // namespace

uint64_t InputFileRange::end() const {
  return IsCompressed(file.name) ? UINT64_MAX : offset + length;
}

LineReader::LineReader(FileSystem& files, const InputFileRange& file_range, LineOptions options)
    : files_(files),
      file_(file_range.file),
      options_(options),
      file_range_end_(file_range.end()),
      terminator_offsets_(kScanSize + 64),
      lines_(kScanSize + 1) {
  // Every range reads the start of the file, which determines how the remainder is read.
  Seek(0);
  RejectCompressedData();
  SkipByteOrderMark();
  SkipLines(options_.skip_lines);
  if (file_range.offset > buffer_offset_ + line_start_) {
    // The line that contains the byte before this range belongs to an earlier range.
    Seek(file_range.offset - 1);
    SkipLines(1);
  }
}

std::span<const std::string_view> LineReader::Next() {
  line_count_ = 0;
  while (line_count_ == 0 && !IsPastRangeEnd()) {
    CheckRecordLength(line_start_, scanned_);
    if (scanned_ < GetScanLimit()) {
      ScanLines(lines_.size());
    } else if (!source_ended_) {
      RefillBuffer();
    } else {
      if (line_start_ == filled_) break;
      lines_[line_count_++] = {buffer_.data() + line_start_, filled_ - line_start_};
      line_start_ = filled_;
    }
  }
  // Only the first line can be longer than one scan.
  const size_t lines_to_check = options_.max_record < kScanSize ? line_count_ : line_count_ > 0;
  for (const std::string_view line : std::span(lines_).first(lines_to_check)) {
    const size_t start = line.data() - buffer_.data();
    CheckRecordLength(start, start + line.size());
  }
  return std::span(lines_).first(line_count_);
}

void LineReader::Seek(uint64_t offset) {
  source_ = OpenContent(files_, file_, offset);
  source_ended_ = false;
  buffer_offset_ = offset;
  line_start_ = scanned_ = filled_ = 0;
}

void LineReader::SkipLines(uint64_t count) {
  while (count > 0 && !IsPastRangeEnd()) {
    if (scanned_ < GetScanLimit()) {
      line_count_ = 0;
      ScanLines(count);
      count -= line_count_;
      line_start_ = scanned_;
    } else if (source_ended_) {
      return;
    } else {
      RefillBuffer();
    }
  }
}

void LineReader::RejectCompressedData() {
  while (filled_ < kSignaturePrefixSize && !source_ended_) RefillBuffer();
  if (const auto description = DescribeCompressedData(file_.name, {buffer_.data(), filled_})) {
    throw MakeLineError(file_, 1, "the file is " + *description);
  }
}

void LineReader::SkipByteOrderMark() {
  while (filled_ < 3 && !source_ended_) RefillBuffer();
  const std::string_view start(buffer_.data(), filled_);
  if (!options_.allows_any_encoding &&
      (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff"))) {
    throw MakeLineError(file_, 1,
                        "the file is UTF-16; convert it first, with: iconv -f UTF-16 -t UTF-8");
  }
  if (start.starts_with("\xef\xbb\xbf")) line_start_ = scanned_ = bom_size_ = 3;
}

void LineReader::ScanLines(size_t max_lines) {
  const char* const data = buffer_.data();
  const size_t scan_start = scanned_;
  const size_t size = std::min(kScanSize, GetScanLimit() - scan_start);
  const size_t terminator_count =
      FindBytes({data + scan_start, size}, kLineTerminators, terminator_offsets_.data());

  const uint64_t last_start = file_range_end_ - buffer_offset_ - 1;
  size_t start = line_start_;
  size_t count = 0;
  size_t next = 0;
  for (; next < terminator_count && count < max_lines && start <= last_start; ++next) {
    const size_t end = scan_start + terminator_offsets_[next];
    lines_[count++] = {data + start, end - start};
    start = end + 1;
    if (data[end] == '\r' && start < filled_ && data[start] == '\n') {
      ++start;
      ++next;
    }
  }
  line_count_ = count;
  line_start_ = start;
  scanned_ = count == max_lines || start > last_start ? start : std::max(start, scan_start + size);
}

void LineReader::RefillBuffer() {
  if (line_start_ > 0) {
    std::memmove(buffer_.data(), buffer_.data() + line_start_, filled_ - line_start_);
  }
  buffer_offset_ += line_start_;
  scanned_ -= line_start_;
  filled_ -= line_start_;
  line_start_ = 0;
  if (buffer_.size() < filled_ + options_.read_size) {
    buffer_.Resize(2 * filled_ + options_.read_size);
  }
  try {
    const size_t count = source_->Read({buffer_.data() + filled_, options_.read_size});
    source_ended_ = count == 0;
    filled_ += count;
  } catch (const CorruptArchive& error) {
    throw MakeLineError(file_, ComputeLineNumber(files_, file_, buffer_offset_), error.what());
  }
}

size_t LineReader::GetScanLimit() const {
  const bool has_pending_cr = !source_ended_ && filled_ > 0 && buffer_.data()[filled_ - 1] == '\r';
  return has_pending_cr ? filled_ - 1 : filled_;
}

void LineReader::CheckRecordLength(size_t start, size_t end) {
  if (end - start <= options_.max_record) return;
  const uint64_t offset = buffer_offset_ + start;
  throw MakeLineError(
      file_, ComputeLineNumber(files_, file_, offset),
      fmt::format("the record at byte {} is longer than {}; raise --max-record to read it: {}",
                  offset, FormatSize(options_.max_record),
                  QuoteText({buffer_.data() + start, end - start})));
}

uint64_t ComputeLineNumber(FileSystem& files, const InputFile& file, uint64_t offset) {
  const uint64_t stop = offset + (IsCompressed(file.name) ? 16 * kMiB : 0);
  const std::unique_ptr<Source> source = OpenContent(files, file, 0);
  const Buffer buffer(64 * kKiB);
  std::vector<uint32_t> terminator_offsets(buffer.size() + 64);
  uint64_t line = 1;
  uint64_t line_at_offset = 1;
  uint64_t after_last_cr = std::numeric_limits<uint64_t>::max();
  try {
    for (uint64_t position = 0; position < stop;) {
      const std::string_view text(buffer.data(), source->Read({buffer.data(), buffer.size()}));
      if (text.empty()) break;
      for (const uint32_t index :
           std::span(terminator_offsets)
               .first(FindBytes(text, kLineTerminators, terminator_offsets.data()))) {
        if (text[index] == '\r' || position + index != after_last_cr) ++line;
        if (text[index] == '\r') after_last_cr = position + index + 1;
        if (position + index < offset) line_at_offset = line;
      }
      position += text.size();
    }
  } catch (const CorruptArchive& error) {
    throw MakeLineError(file, line, error.what());
  }
  return line_at_offset;
}

}  // namespace faro
