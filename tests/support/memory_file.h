#pragma once

#include <algorithm>
#include <stdexcept>
#include <string>
#include <vector>

#include "common/fs/file_system.h"
#include "common/fs/line_reader.h"

namespace faro::test {

// A file system with one input file, stored in memory.
class MemoryFile : public FileSystem {
 public:
  explicit MemoryFile(std::string content, const std::string& name = "in")
      : content_(std::move(content)) {
    file_ = {.name = name, .size = content_.size()};
  }

  std::vector<InputFile> List(const std::string& /*pattern*/, const ListRules& /*rules*/) override {
    return {file_};
  }
  std::unique_ptr<Source> Open(const InputFile& /*file*/, uint64_t offset) override {
    return std::make_unique<MemorySource>(std::string_view(content_).substr(offset));
  }
  std::unique_ptr<Sink> Create(const std::string& /*name*/) override {
    throw std::logic_error("MemoryFile is read-only");
  }

  // Returns the file ranges of `size` bytes that cover the file.
  std::vector<InputFileRange> SplitIntoRanges(uint64_t size) const {
    std::vector<InputFileRange> file_ranges;
    for (uint64_t offset = 0; offset < content_.size(); offset += size) {
      file_ranges.push_back({file_, offset, std::min(size, content_.size() - offset)});
    }
    return file_ranges;
  }

  std::vector<std::string> ReadLines(uint64_t split_size, const LineOptions& options) {
    std::vector<std::string> lines;
    for (const InputFileRange& file_range : SplitIntoRanges(split_size)) {
      LineReader reader(*this, file_range, options);
      for (auto batch = reader.Next(); !batch.empty(); batch = reader.Next()) {
        lines.insert(lines.end(), batch.begin(), batch.end());
      }
    }
    return lines;
  }

 private:
  std::string content_;
  InputFile file_;
};

// A reference implementation that returns the lines that LineReader is expected to return.
inline std::vector<std::string> ComputeReferenceLines(std::string_view text, size_t skip = 0) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  std::vector<std::string> lines;
  while (!text.empty()) {
    const size_t end = std::min(text.find_first_of("\r\n"), text.size());
    lines.emplace_back(text.substr(0, end));
    text.remove_prefix(end);
    text.remove_prefix(text.starts_with("\r\n") ? 2 : !text.empty());
  }
  lines.erase(lines.begin(), lines.begin() + std::min(skip, lines.size()));
  return lines;
}

}  // namespace faro::test
