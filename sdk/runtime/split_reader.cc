#include "sdk/runtime/split_reader.h"

#include <algorithm>

#include "common/base/bytes.h"
#include "common/base/text.h"
#include "common/fs/decompress.h"
#include "common/ipc/proto_conversions.h"

namespace faro::internal {
namespace {

class ContentStream final : public ByteStream {
 public:
  ContentStream(TaskContext& context, InputFile file, uint64_t offset)
      : context_(context), file_(std::move(file)), offset_(offset) {}

  size_t Read(std::span<char> buffer) override {
    return context_.latch.Guard([&] {
      try {
        if (!source_) source_ = OpenContent(context_.files, file_, offset_);
        const size_t count = source_->Read(buffer);
        offset_ += count;
        return count;
      } catch (const CorruptArchive& corruption) {
        throw Error(ErrorKind::kBadInput, "{}:{}: {}", file_.name,
                    ComputeLineNumber(context_.files, file_, offset_), corruption.what());
      }
    });
  }

 private:
  TaskContext& context_;
  InputFile file_;
  uint64_t offset_;
  std::unique_ptr<Source> source_;
};

}  // namespace

SplitReader::SplitReader(TaskContext& context, const List& file_ranges, bool are_samples)
    : context_(context), file_ranges_(file_ranges) {
  file_range_.is_sample = are_samples;
  file_range_.max_record = context.task.max_record();
  file_range_.skip_lines = context.job.skip_lines;
}

bool SplitReader::Advance() {
  lines_.reader.reset();
  has_file_range_ = opened_count_ < file_ranges_.size();
  if (!has_file_range_) return false;
  const pb::FileRange& next = file_ranges_[opened_count_++];
  source_range_ = {FromProto(next.file()), next.offset(), next.length()};
  file_range_.input = next.file().input();
  file_range_.name = next.file().name();
  file_range_.path = next.file().path();
  file_range_.file_size = next.file().size();
  file_range_.begin = next.offset();
  file_range_.end = source_range_.end();
  file_range_.is_last = file_range_.end >= next.file().size();
  file_range_.is_output = next.file().is_output();
  file_range_.range_metadata = next.range_metadata();
  file_range_.file_index = next.file().index();
  file_range_.partition_directories = next.file().partition_directories();
  return true;
}

void SplitReader::Map(RawEmitter& emitter) {
  try {
    context_.job.maps.at(file().input())(*this, emitter);
  } catch (const std::exception& error) {
    context_.latch.Rethrow();
    RethrowWithContext(error, [&] { return FormatInputError(error.what(), IsBadInput(error)); });
  }
  context_.latch.Rethrow();
}

std::string SplitReader::FormatInputError(std::string_view cause, bool bad_record) const {
  if (!lines_.reader || file_range_.is_sample) return fmt::format("{}: {}", file().name(), cause);
  return FormatLineError(file_range_.FormatLocation(lines_.offset()), lines_.current(), cause,
                         bad_record);
}

std::unique_ptr<ByteStream> SplitReader::CurrentFileRange::Open(uint64_t offset) const {
  return std::make_unique<ContentStream>(split.context_, split.source_range_.file, offset);
}

std::string SplitReader::CurrentFileRange::FormatLocation(uint64_t offset) const {
  return fmt::format("{}:{}", name,
                     ComputeLineNumber(split.context_.files, split.source_range_.file, offset));
}

std::string SplitReader::CurrentFileRange::GetFileHandle() const {
  return ToProto(split.source_range_.file).SerializeAsString();
}

bool SplitReader::SplitLines::Refill() {
  return split.context_.latch.Guard([this] {
    for (;;) {
      if (const auto lines = reader ? reader->Next() : std::span<const std::string_view>();
          !lines.empty()) {
        next_ = lines.data();
        end_ = next_ + lines.size();
        count += lines.size();
        return true;
      }
      if ((reader || !split.has_file_range_) && !split.Advance()) return false;
      const FileRange& file_range = split.file_range_;
      LineOptions options{.max_record = file_range.max_record,
                          .skip_lines = file_range.skip_lines,
                          .allows_any_encoding = split.context_.job.options.hadoop.has_value()};
      options.read_size =
          std::clamp(file_range.end - file_range.begin, 8 * kKiB, options.read_size);
      reader.emplace(split.context_.files, split.source_range_, options);
    }
  });
}

}  // namespace faro::internal
