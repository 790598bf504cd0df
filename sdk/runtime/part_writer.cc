#include "sdk/runtime/part_writer.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include "common/base/bytes.h"
#include "common/base/ids.h"
#include "common/fs/compress.h"
#include "common/output/written_file.h"
#include "faro/errors.h"

namespace faro {

namespace {

// Writes the shortest text that round-trips `value`. Uses an exponent only for a nonzero magnitude
// outside [1e-6, 1e16).
char* WriteShortestFloat(char* out, char* end, auto value) {
  const bool uses_fixed_notation =
      value == 0 || (std::abs(value) >= 1e-6 && std::abs(value) < 1e16);
  return std::to_chars(
             out, end, value,
             uses_fixed_notation ? std::chars_format::fixed : std::chars_format::scientific)
      .ptr;
}

}  // namespace

char* Output::WriteFloat(char* out, double value) {
  return WriteShortestFloat(out, out + kBufferPadding, value);
}

char* Output::WriteFloat(char* out, float value) {
  return WriteShortestFloat(out, out + kBufferPadding, value);
}

bool Output::NeedsQuotes(std::string_view text) const {
  if (std::ranges::any_of(text, [](char byte) { return byte == '\n' || byte == '\r'; }))
    return true;
  // Many readers, Faro's among them, skip spaces before an opening quote.
  const size_t first = text.find_first_not_of(' ');
  if (first != std::string_view::npos && text[first] == '"') return true;
  // If `text` ends with a prefix of the separator, a reader could match the separator too early, as
  // with "::" after "a:".
  for (size_t size = 1; size < separator_.size(); ++size) {
    if (text.ends_with(std::string_view(separator_).substr(0, size))) return true;
  }
  return !separator_.empty() && text.contains(separator_);
}

void Output::PutQuotedIfNeeded(std::string_view text) {
  if (!NeedsQuotes(text)) return Put(text);
  if (separator_.contains('"')) {
    throw BadInput("a column needs quoting, so --separator must not contain a double quote");
  }
  Put('"');
  for (const char byte : text) {
    if (byte == '"') Put('"');
    Put(byte);
  }
  Put('"');
}

namespace internal {
namespace {

// The size of each write to the file. The kernel handles aligned writes fastest.
constexpr size_t kWriteSize = 256 * kKiB;

}  // namespace

PartWriter::PartWriter(TaskContext& context, std::string name, std::string compression, bool lazy)
    : Output(context.job.options.separator),
      context_(context),
      name_(std::move(name)),
      compression_(std::move(compression)),
      lazy_(lazy),
      buffer_(kWriteSize + kBufferPadding) {
  next_ = buffer_.data();
  end_ = next_ + kWriteSize;
}

void PartWriter::StartFile(std::string_view name) {
  context_.latch.Guard([&] { Finish(); });
  name_ = name;
  lazy_ = false;
}

void PartWriter::Finish() {
  if (lazy_ && !sink_ && next_ == buffer_.data()) return;
  WriteToSink({buffer_.data(), std::exchange(next_, buffer_.data())});
  std::exchange(sink_, nullptr)->Finish();
  report_.set_name(name_);
  *context_.result.add_files() = report_;
}

void PartWriter::WriteToSink(std::string_view bytes) {
  if (!sink_) {
    if (!compression_.empty()) name_ += "." + compression_;
    sink_ = context_.files.Create(context_.task.output_directory() + "/" + ValidateFileName(name_));
    sink_ = RecordWrites(std::move(sink_), report_);
    if (!compression_.empty()) sink_ = NewCompressingSink(std::move(sink_), compression_);
  }
  sink_->Write(bytes);
  bytes_ += bytes.size();
}

void PartWriter::Flush(std::string_view more) {
  context_.latch.Guard([&] {
    do {
      if (next_ >= end_) {
        WriteToSink({buffer_.data(), kWriteSize});
        next_ = std::copy(end_, next_, buffer_.data());
      }
      const size_t copied = more.copy(next_, end_ - next_);
      next_ += copied;
      more.remove_prefix(copied);
    } while (!more.empty());
  });
}

}  // namespace internal
}  // namespace faro
