#pragma once

#include <memory>
#include <stdexcept>
#include <string_view>

#include "common/fs/file_system.h"

namespace faro {

// Describes the corruption but not the file. The record reader adds the file name and line number.
struct CorruptArchive : std::runtime_error {
  using runtime_error::runtime_error;
};

// Whether the name's extension makes OpenContent decompress the file; see compression_formats.h.
// Such a file cannot be split.
bool IsCompressed(std::string_view name);

// Opens the content of `file` at `offset`, decompressing on another thread if
// IsCompressed(file.name). Every archive member is read and verified, or reading throws
// CorruptArchive.
std::unique_ptr<Source> OpenContent(FileSystem& files, const InputFile& file, uint64_t offset);

}  // namespace faro
