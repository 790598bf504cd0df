#include "jobs/streaming/input.h"

#include <array>

#include "common/base/bytes.h"
#include "common/base/error.h"
#include "table/compression.h"

namespace faro::streaming {
namespace {

// Calls `on_record` with the text, offset and terminator size of each record that starts in the
// file range.
void ReadDelimitedRecords(const FileRange& file_range, std::string_view delimiter,
                          const auto& on_record) {
  if (file_range.skip_lines > 0)
    throw BadInput("--skip-lines cannot be combined with textinputformat.record.delimiter");
  table::CheckNotCompressed(file_range);
  // The range's first record follows the first delimiter that ends within the range.
  uint64_t offset = file_range.begin - std::min<uint64_t>(file_range.begin, delimiter.size());
  bool is_in_range = file_range.begin == 0;
  const std::unique_ptr<ByteStream> bytes = file_range.Open(offset);
  std::string buffer;
  size_t start = 0;
  for (size_t search_offset = 0; offset < file_range.end;) {
    const size_t end = buffer.find(delimiter, search_offset);
    const std::string_view text = std::string_view(buffer).substr(start, end - start);
    if (text.size() > file_range.max_record + delimiter.size()) {
      throw BadInput(fmt::format("{}: the record is longer than --max-record: {}",
                                 file_range.FormatLocation(offset), QuoteText(text)));
    }
    if (end != std::string::npos) {
      if (std::exchange(is_in_range, true) && !on_record(text, offset, delimiter.size())) return;
      offset += text.size() + delimiter.size();
      search_offset = start = end + delimiter.size();
      continue;
    }
    buffer.erase(0, std::exchange(start, 0));
    const size_t buffered_size = buffer.size();
    search_offset = buffered_size - std::min(buffered_size, delimiter.size() - 1);
    buffer.resize(buffered_size + 128 * kKiB);
    buffer.resize(buffered_size + bytes->Read(std::span(buffer).subspan(buffered_size)));
    if (buffer.size() == buffered_size) {
      if (is_in_range && buffered_size > 0) on_record(buffer, offset, 0);
      return;
    }
  }
}

}  // namespace

void ReadRecords(Settings& settings, FileRanges& file_ranges,
                 const std::function<bool(const RawRecord&)>& on_record) {
  const bool needs_key =
      settings.mapper.protocol.writes_key || settings.mapper.kind == Step::Kind::kIdentity;
  const Counter skipped = settings.job.Counter("skipped_long_records");
  std::array<char, 32> digits;
  const auto process_record = [&](std::string_view text, uint64_t offset, size_t terminator_size) {
    if (text.size() + terminator_size >= settings.min_skipped_length) {
      skipped.Add();
      return true;
    }
    if (settings.key_value_separator) {
      const size_t separator_index = text.find(*settings.key_value_separator);
      return on_record({text.substr(0, separator_index), separator_index == std::string_view::npos
                                                             ? ""
                                                             : text.substr(separator_index + 1)});
    }
    return on_record(
        {{digits.data(), needs_key ? internal::WriteDigits(digits.data(), offset) : digits.data()},
         text});
  };

  if (!settings.record_delimiter.empty()) {
    const Counter records = settings.job.Counter("map_input_records");
    return ReadDelimitedRecords(
        file_ranges.current(), settings.record_delimiter,
        [&](std::string_view text, uint64_t offset, size_t terminator_size) {
          records.Add();
          return process_record(offset == 0 && text.starts_with(kByteOrderMark)
                                    ? text.substr(kByteOrderMark.size())
                                    : text,
                                offset, terminator_size);
        });
  }
  const bool has_length_limit = settings.min_skipped_length < INT32_MAX;
  Lines& lines = file_ranges.lines();
  for (const std::string_view line : lines) {
    if (!process_record(line, needs_key ? lines.offset() : 0,
                        has_length_limit ? lines.terminator_size() : 0))
      return;
  }
}

}  // namespace faro::streaming
