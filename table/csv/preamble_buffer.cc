#include "table/csv/preamble_buffer.h"

#include <algorithm>

#include "common/fs/compression_signatures.h"
#include "table/schema.h"

namespace faro::table {
namespace {

constexpr size_t kFirstReadSize = 8192;
constexpr size_t kMaxBufferedBytes = 1 << 20;

struct PreambleStream : ByteStream {
  PreambleStream(PreambleBuffer& source, uint64_t start) : preamble(source), offset(start) {}
  size_t Read(std::span<char> destination) override {
    const size_t count =
        preamble.ReadAt(offset, std::min(destination.size(), PreambleBuffer::kMaxViewSize))
            .copy(destination.data(), destination.size());
    offset += count;
    return count;
  }
  PreambleBuffer& preamble;
  uint64_t offset;
};

}  // namespace

std::string_view PreambleBuffer::ReadAt(uint64_t offset, size_t size) {
  if (offset < buffer_offset_ ||
      (file_ && offset > buffer_offset_ + buffer_.size() + kMaxBufferedBytes)) {
    file_ = file_range_.Open(offset);
    buffer_offset_ = offset;
    buffer_.clear();
  }
  while (file_ && buffer_offset_ + buffer_.size() < offset + size) {
    if (buffer_.size() >= kMaxBufferedBytes) {
      const size_t dropped = std::min(offset - buffer_offset_, buffer_.size());
      buffer_.erase(0, dropped);
      buffer_offset_ += dropped;
    }
    const size_t old_size = buffer_.size();
    buffer_.resize(old_size + std::clamp(old_size, kFirstReadSize, kMaxViewSize));
    buffer_.resize(old_size + file_->Read(std::span(buffer_).subspan(old_size)));
    if (buffer_.size() == old_size) file_.reset();
  }
  return std::string_view(buffer_).substr(std::min(offset - buffer_offset_, buffer_.size()), size);
}

std::string PreambleBuffer::CopyBytes(uint64_t from, uint64_t to) {
  std::string text;
  for (; from < to; from += kMaxViewSize) text += ReadAt(from, std::min(to - from, kMaxViewSize));
  return text;
}

std::string_view PreambleBuffer::ReadLineAt(uint64_t offset, char line_end) {
  for (size_t size = 256;; size *= 2) {
    const std::string_view text = ReadAt(offset, size);
    if (const size_t end = text.find(line_end); end != std::string_view::npos)
      return text.substr(0, end + 1);
    if (text.size() < size || size >= kMaxViewSize) return text;
  }
}

uint64_t PreambleBuffer::SkipLines(uint64_t offset, uint64_t count, char line_end) {
  while (count > 0) {
    const std::string_view line = ReadLineAt(offset, line_end);
    if (line.empty()) break;
    offset += line.size();
    if (line.ends_with(line_end)) --count;
  }
  return offset;
}

std::unique_ptr<CsvReader> PreambleBuffer::OpenCsvReader(uint64_t offset, CsvDialect dialect,
                                                         uint64_t max_record) {
  return std::make_unique<CsvReader>(
      std::make_unique<PreambleStream>(*this, offset), dialect,
      CsvReader::Range{.begin = offset, .max_record = max_record, .max_fields = kMaxColumns});
}

std::optional<std::string> PreambleBuffer::DetectOtherFormat() {
  if (auto description = DescribeCompressedData(file_range_.name, ReadAt(0, kSignaturePrefixSize)))
    return description;
  std::string_view start = ReadAt(0, 256);
  const bool has_wide_characters = start.size() >= 4 && (start[0] == 0) != (start[1] == 0) &&
                                   (start[0] == 0) == (start[2] == 0) &&
                                   (start[1] == 0) == (start[3] == 0);
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff") || has_wide_characters) {
    return "UTF-16; convert it first, with: iconv -f UTF-16 -t UTF-8";
  }
  if (start.starts_with(kByteOrderMark)) start.remove_prefix(kByteOrderMark.size());
  const size_t first = start.find_first_not_of(" \t\r\n[");
  const size_t second = start.find_first_not_of(" \t\r\n", first + 1);
  if (second < start.size() && first < second && start[first] == '{' && start[second] == '"') {
    return "JSON or JSON Lines, not delimited text; --format jsonl reads JSON Lines";
  }
  return std::nullopt;
}

std::string PreambleBuffer::DetectLineTerminator(bool quotes) {
  std::string_view text = ReadAt(0, kFirstReadSize);
  size_t end = 0;
  for (bool quoted = false;
       end < text.size() && (quoted || (text[end] != '\r' && text[end] != '\n')); ++end) {
    quoted ^= quotes && text[end] == '"' &&
              (quoted || end == 0 || std::isalnum(static_cast<uint8_t>(text[end - 1])) == 0);
  }
  if (end == text.size()) {
    for (end = 0;; end += text.size()) {
      text = ReadAt(end, kMaxViewSize);
      if (text.empty() || end > file_range_.max_record) return "\n";
      if (const size_t found = text.find_first_of("\r\n"); found != std::string_view::npos) {
        end += found;
        break;
      }
    }
  }
  const std::string_view terminator = ReadAt(end, 3);
  if (terminator.starts_with('\n')) return "\n";
  // Some programs double the CR.
  if (terminator.starts_with("\r\n") || terminator == "\r\r\n") return "\r\n";
  return "\r";
}

}  // namespace faro::table
