// Implements CsvReader of faro/csv.h, which splits bytes into rows and fields.

#include <fmt/core.h>

#include <algorithm>

#include "common/base/buffer.h"
#include "common/base/byte_scan.h"
#include "common/base/bytes.h"
#include "faro/csv.h"
#include "table/csv/states.h"
#include "table/row.h"

namespace faro {
namespace {

constexpr size_t kReadSize = 128 * kKiB;
constexpr size_t kMarkBlockSize = 8 * kKiB;

const char* DescribeProblem(BadCsv::Problem problem) {
  switch (problem) {
    case BadCsv::Problem::kTextAfterQuote:
      return "text follows a closing quote";
    case BadCsv::Problem::kUnclosedQuote:
      return "a quote opens here and never closes";
    case BadCsv::Problem::kUnfinishedEscape:
      return "the last row ends in a backslash, which would join it to another";
    case BadCsv::Problem::kTooLong:
      break;
  }
  return "the record is longer than --max-record, or a quote in it never closes";
}

// Whether a backslash escapes the byte that follows `text`. `text` must start outside any escape.
bool EndsInEscape(std::string_view text) {
  return (text.size() - (text.find_last_not_of('\\') + 1)) % 2 == 1;
}

// Writes to `out` the character that a backslash followed by `byte` represents. Unknown escapes,
// such as MySQL's \N for null, are copied unchanged.
char* WriteUnescaped(char byte, char delimiter, char* out) {
  constexpr std::string_view kLetters = "nrt0";
  constexpr std::string_view kControls("\n\r\t\0", 4);
  constexpr std::string_view kSpecial = "\\\"' \t\r\n,;|";
  if (const size_t letter = kLetters.find(byte); letter != std::string_view::npos) {
    *out++ = kControls[letter];
    return out;
  }
  if (byte != delimiter && kSpecial.find(byte) == std::string_view::npos) *out++ = '\\';
  *out++ = byte;
  return out;
}

}  // namespace

BadCsv::BadCsv(Problem which, uint64_t at, std::string_view row)
    : BadRecord(fmt::format("{}: {}", DescribeProblem(which), table::QuoteRow(row))),
      problem(which),
      offset(at) {}

// Finds the marks: quotes, delimiters and line terminators. Buffers the bytes from `row_start` on.
class CsvReader::Scanner {
 public:
  Scanner(std::unique_ptr<ByteStream> bytes, CsvDialect dialect, const Range& range)
      : row_start(range.begin),
        bytes_(std::move(bytes)),
        dialect_(dialect),
        max_record_(range.max_record),
        buffer_offset_(range.begin),
        scanned_(range.begin),
        filled_(range.begin),
        marks_((kMarkBlockSize + 64) * sizeof(uint32_t)) {
    const bool splits_on_blanks = dialect.delimiter == CsvDialect::kBlanks;
    mark_bytes_ = {dialect.line_end, dialect.quotes ? '"' : dialect.line_end,
                   splits_on_blanks ? ' ' : dialect.delimiter,
                   splits_on_blanks ? '\t' : dialect.delimiter};
    if (!dialect.has_delimiter) mark_bytes_[2] = mark_bytes_[3] = dialect.line_end;
  }

  // Advances `row_start` to the first start of a row, or to `end`. Call it before reading any mark.
  void SeekToRowStart(CsvState state, uint64_t end) {
    while (state != CsvState::kRowStart && row_start < end && (row_start < filled_ || Refill())) {
      state = table::ComputeNextState(state, GetByte(row_start), dialect_);
      scanned_ = ++row_start;
    }
  }

  // Returns the next mark's offset. At the end of the file, returns filled(), where the buffer has
  // a sentinel line terminator.
  uint64_t FindNextMark() {
    if (next_mark_ == marks_end_ && !ScanNextBlock()) [[unlikely]]
      return filled_;
    return marks_offset_ + *next_mark_++;
  }

  // Whether the row at `row_start` starts with `byte`.
  bool RowStartsWith(char byte) {
    return (row_start < filled_ || Refill()) && GetByte(row_start) == byte;
  }

  // Buffers the bytes before `end`, or up to the end of the file.
  void FillTo(uint64_t end) {
    while (filled_ < end && Refill()) {
    }
  }

  // Returns the end offset of the row's first line, ignoring quotes and backslashes.
  uint64_t SkipLine() {
    uint64_t end = row_start;
    do {
      const std::string_view text = GetText(end, filled_);
      end += std::min(text.find(dialect_.line_end), text.size());
      if (end - row_start > max_record_ + 2) ThrowBadCsv(BadCsv::Problem::kTooLong, row_start);
    } while (end == filled_ && Refill());

    while (next_mark_ != marks_end_ && marks_offset_ + *next_mark_ <= end) ++next_mark_;
    if (end >= scanned_) {
      scanned_ = std::min(end + 1, filled_);
      is_escaped_ = false;
    }
    return end;
  }

  // Returns the end of a row's content, before any CRs that precede `line_end`. Some programs write
  // two.
  uint64_t FindContentEnd(uint64_t from, uint64_t line_end) const {
    while (line_end > from && GetByte(line_end - 1) == '\r') --line_end;
    return line_end;
  }

  char GetByte(uint64_t offset) const { return buffer_.data()[offset - buffer_offset_]; }
  std::string_view GetText(uint64_t from, uint64_t to) const {
    return {buffer_.data() + (from - buffer_offset_), std::min(to, filled_) - from};
  }
  uint64_t filled() const { return filled_; }

  [[noreturn]] void ThrowBadCsv(BadCsv::Problem problem, uint64_t offset) const {
    const std::string_view remaining = GetText(offset, filled_);
    const size_t start = GetText(row_start, offset).rfind(dialect_.line_end) + 1;
    const std::string_view line = GetText(
        row_start + start, offset + std::min(remaining.find(dialect_.line_end), remaining.size()));
    BadCsv error(problem, offset, line);
    error.has_backslash_before_quote = line.find("\\\"") != std::string_view::npos;
    throw BadCsv(error);
  }

  uint64_t row_start;

 private:
  [[gnu::noinline]] bool ScanNextBlock() {
    auto* const marks = reinterpret_cast<uint32_t*>(marks_.data());
    do {
      if (scanned_ - row_start > max_record_ + 2) ThrowBadCsv(BadCsv::Problem::kTooLong, row_start);
      if (scanned_ == filled_ && !Refill()) return false;
      const std::string_view text = GetText(scanned_, scanned_ + kMarkBlockSize);
      marks_offset_ = scanned_;
      scanned_ += text.size();
      next_mark_ = marks;
      marks_end_ = marks + FindBytes(text, mark_bytes_, marks);
      if (dialect_.backslashes) DropEscapedMarks(text, marks);
    } while (next_mark_ == marks_end_);
    return true;
  }

  void DropEscapedMarks(std::string_view text, uint32_t* marks) {
    // The first byte may be a backslash that is itself escaped.
    const size_t first = is_escaped_ ? 1 : 0;
    if (first == 0 && text.find('\\') == std::string_view::npos) return;
    const auto is_escaped = [&](size_t at) {
      return at < first || EndsInEscape(text.substr(first, at - first));
    };
    marks_end_ = std::remove_if(marks, marks + (marks_end_ - marks), is_escaped);
    is_escaped_ = is_escaped(text.size());
  }

  bool Refill() {
    const size_t retained_size = filled_ - row_start;
    if (row_start != buffer_offset_)
      std::memmove(buffer_.data(), GetText(row_start, filled_).data(), retained_size);
    buffer_offset_ = row_start;
    read_size_ = std::min(4 * read_size_, kReadSize);  // Many readers need only a row or two.
    if (buffer_.size() < retained_size + read_size_) buffer_.Resize(2 * retained_size + read_size_);
    const size_t count = bytes_->Read({buffer_.data() + retained_size, read_size_});
    filled_ += count;
    buffer_.data()[retained_size + count] = dialect_.line_end;
    return count > 0;
  }

  std::unique_ptr<ByteStream> bytes_;
  CsvDialect dialect_;
  ByteSet mark_bytes_;
  uint64_t max_record_;
  size_t read_size_ = 2 * kKiB;
  Buffer buffer_;
  // File offsets: buffer_offset_ <= row_start <= scanned_ <= filled_.
  uint64_t buffer_offset_;
  uint64_t scanned_;
  uint64_t filled_;
  bool is_escaped_ = false;  // Whether the byte at `scanned_` is escaped.

  Buffer marks_;
  uint64_t marks_offset_ = 0;
  const uint32_t* next_mark_ = nullptr;
  const uint32_t* marks_end_ = nullptr;
};

CsvReader::CsvReader(std::unique_ptr<ByteStream> bytes, CsvDialect dialect, Range range)
    : dialect_(dialect),
      range_(range),
      scanner_(std::make_unique<Scanner>(std::move(bytes), dialect, range)) {
  scanner_->SeekToRowStart(range.state, range.end);
  next_row_ = scanner_->row_start;
  if (!dialect.has_delimiter) dialect_.delimiter = ',';  // Any value except kBlanks.
  if (dialect.has_delimiter && dialect.delimiter != CsvDialect::kBlanks) {
    row_.delimiter_ = dialect.delimiter;
  }
}

CsvReader::~CsvReader() = default;

bool CsvReader::Advance() {
  Scanner& scanner = *scanner_;
  const uint64_t start = next_row_;
  if (start >= range_.end) return false;
  scanner.row_start = start;
  row_.has_quoted_line_break_ = false;
  if (dialect_.comment != '\0') [[unlikely]] {
    row_.is_comment_ = scanner.RowStartsWith(dialect_.comment);
    if (row_.is_comment_) {
      ReadComment();
      return true;
    }
  }
  const char line_end = dialect_.line_end;
  const bool splits_on_blanks = dialect_.delimiter == CsvDialect::kBlanks;

  // The vector grows only after all allocated spans are used, so the pointer is valid while it is
  // in use.
  CsvRow::FieldSpan* const allocated_spans = row_.field_spans_.data();
  const size_t allocated_count = row_.field_spans_.size();

  size_t count = 0;
  uint64_t mark = 0;
  uint64_t content_end = 0;
  for (uint64_t field = start;; field = mark + 1) {
    mark = scanner.FindNextMark();
    // Most fields have no quote and end at a delimiter. No mark is ever kBlanks.
    if (scanner.GetByte(mark) == dialect_.delimiter && count < allocated_count) {
      allocated_spans[count++] = {static_cast<uint32_t>(field - start),
                                  static_cast<uint32_t>(mark - start), CsvRow::FieldSpan::kBare};
      continue;
    }
    CsvRow::FieldSpan span{static_cast<uint32_t>(field - start), 0, CsvRow::FieldSpan::kBare};
    if (scanner.GetByte(mark) == '"') mark = ReadQuoted(field, mark, span);
    const bool is_last = scanner.GetByte(mark) == line_end;
    content_end = is_last ? scanner.FindContentEnd(field, mark) : mark;
    if (span.form == CsvRow::FieldSpan::kBare) span.end = content_end - start;
    if (!splits_on_blanks || content_end > field) {
      if (count == row_.field_spans_.size() && count < range_.max_fields) [[unlikely]]
        row_.field_spans_.emplace_back();
      if (count < row_.field_spans_.size()) row_.field_spans_[count] = span;
      ++count;
    }
    if (is_last) break;
  }
  if (content_end - start > range_.max_record)
    scanner.ThrowBadCsv(BadCsv::Problem::kTooLong, start);

  row_.text_ = scanner.GetText(start, mark + 1);
  row_.offset_ = start;
  row_.size_ = count;
  next_row_ = mark == scanner.filled() ? UINT64_MAX : mark + 1;
  if (dialect_.backslashes) [[unlikely]]
    MarkBackslashes();
  return !row_.text_.empty();
}

std::string_view CsvReader::Peek(size_t size) {
  const uint64_t row_end = row_.offset_ + row_.text_.size();
  scanner_->FillTo(row_end + size);
  row_.text_ = scanner_->GetText(row_.offset_, row_end);
  return scanner_->GetText(row_end, row_end + size);
}

void CsvReader::ReadComment() {
  const uint64_t end = scanner_->SkipLine();
  row_.text_ = scanner_->GetText(next_row_, end + 1);
  row_.offset_ = next_row_;
  row_.size_ = 0;
  next_row_ = end == scanner_->filled() ? UINT64_MAX : end + 1;
}

void CsvReader::MarkBackslashes() {
  const std::string_view text = row_.text_;
  if (text.find('\\') == std::string_view::npos) return;
  const bool is_unterminated = next_row_ == UINT64_MAX;
  if (is_unterminated && (text.ends_with(dialect_.line_end) || EndsInEscape(text))) {
    scanner_->ThrowBadCsv(BadCsv::Problem::kUnfinishedEscape, row_.offset_);
  }

  for (CsvRow::FieldSpan& span :
       std::span(row_.field_spans_).first(std::min(row_.size_, row_.field_spans_.size()))) {
    const auto get_content = [&] { return text.substr(span.begin, span.end - span.begin); };
    if (get_content().find('\\') == std::string_view::npos) continue;
    if (span.form != CsvRow::FieldSpan::kBare) {
      span.form = CsvRow::FieldSpan::kQuotedBackslashed;
      continue;
    }
    span.form = CsvRow::FieldSpan::kBareBackslashed;
    while (get_content().starts_with(' ')) ++span.begin;
    while (get_content().ends_with(' ')) --span.end;
    if (EndsInEscape(get_content())) ++span.end;  // The escaped space or CR is part of the value.
  }
}

// Reads a field that contains a quote, and returns the offset of the mark that ends the field.
uint64_t CsvReader::ReadQuoted(uint64_t field, uint64_t quote, CsvRow::FieldSpan& span) {
  Scanner& scanner = *scanner_;
  const auto has_only_spaces = [&](uint64_t from, uint64_t to) {
    return from == to || scanner.GetText(from, to).find_first_not_of(' ') == std::string_view::npos;
  };
  uint64_t mark = quote;
  if (!has_only_spaces(field, quote)) {
    while (scanner.GetByte(mark) == '"') mark = scanner.FindNextMark();
    return mark;
  }

  uint64_t closing = 0;
  for (span.form = CsvRow::FieldSpan::kQuoted;; span.form = CsvRow::FieldSpan::kEscaped) {
    for (closing = scanner.FindNextMark(); scanner.GetByte(closing) != '"';
         closing = scanner.FindNextMark()) {
      if (closing == scanner.filled()) scanner.ThrowBadCsv(BadCsv::Problem::kUnclosedQuote, quote);
      if (scanner.GetByte(closing) == dialect_.line_end) row_.has_quoted_line_break_ = true;
    }
    mark = scanner.FindNextMark();
    if (mark != closing + 1 || scanner.GetByte(mark) != '"') break;
  }
  if (mark != closing + 1) {
    const uint64_t end =
        scanner.GetByte(mark) == '\n' ? scanner.FindContentEnd(closing, mark) : mark;
    if (scanner.GetByte(mark) == '"' || !has_only_spaces(closing + 1, end)) {
      scanner.ThrowBadCsv(BadCsv::Problem::kTextAfterQuote, closing);
    }
  }
  span.begin = quote + 1 - scanner.row_start;
  span.end = closing - scanner.row_start;
  return mark;
}

std::string_view CsvRow::Unescape(size_t index, std::string_view field) const {
  if (unescaped_.size() < text_.size()) unescaped_.resize(text_.size());
  char* const start = &unescaped_[field_spans_[index].begin];
  char* out = start;
  const bool has_backslashes = field_spans_[index].form != FieldSpan::kEscaped;
  const bool has_doubled_quotes = field_spans_[index].form != FieldSpan::kBareBackslashed;
  for (size_t at = 0; at < field.size(); ++at) {
    if (has_backslashes && field[at] == '\\') {
      out = WriteUnescaped(field[++at], delimiter_, out);
    } else {
      *out++ = field[at];
      if (has_doubled_quotes && field[at] == '"') ++at;
    }
  }
  return {start, out};
}

}  // namespace faro
