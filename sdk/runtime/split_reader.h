#pragma once

#include <optional>

#include "common/fs/line_reader.h"
#include "faro/file_ranges.h"
#include "sdk/runtime/task_context.h"

namespace faro::internal {

// Exposes a list of file ranges to the job's code, as bytes or as lines.
class SplitReader final : public FileRanges {
 public:
  using List = google::protobuf::RepeatedPtrField<pb::FileRange>;

  SplitReader(TaskContext& context, const List& file_ranges, bool are_samples = false);

  Lines& lines() override { return lines_; }
  bool Advance() override;
  const FileRange& current() const override { return file_range_; }

  uint64_t lines_read() const { return lines_.count; }

  // Runs the job's map function. Adds the file name, line number and line text to its exceptions.
  void Map(RawEmitter& emitter);
  std::string FormatInputError(std::string_view cause, bool bad_record) const;

 private:
  struct CurrentFileRange final : FileRange {
    explicit CurrentFileRange(SplitReader& owner) : split(owner) {}
    std::unique_ptr<ByteStream> Open(uint64_t offset) const override;
    std::string FormatLocation(uint64_t offset) const override;
    std::string GetFileHandle() const override;

    SplitReader& split;
  };

  struct SplitLines final : Lines {
    explicit SplitLines(SplitReader& owner) : split(owner) {}
    std::string_view path() const override { return split.file().path(); }
    std::string_view name() const override { return split.file().name(); }
    uint64_t offset() const override { return reader ? reader->GetLineOffset(current()) : 0; }
    size_t terminator_size() const override {
      return reader ? reader->GetTerminatorSize(current()) : 0;
    }
    bool Refill() override;

    SplitReader& split;
    std::optional<LineReader> reader;  // Present while there is a current line.
    uint64_t count = 0;
  };

  const pb::InputFile& file() const { return file_ranges_[std::max(opened_count_, 1) - 1].file(); }

  TaskContext& context_;
  const List& file_ranges_;
  int opened_count_ = 0;
  bool has_file_range_ = false;
  InputFileRange source_range_;  // The current range, in the file system's representation.
  CurrentFileRange file_range_{*this};
  SplitLines lines_{*this};
};

}  // namespace faro::internal
