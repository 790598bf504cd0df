#pragma once

// Detects a file's compression from its name or first bytes, regardless of its table format.

#include <string>
#include <string_view>

#include "faro/file_ranges.h"

namespace faro::table {

// Returns the compression that the extension of `name` indicates, such as "gz", or an empty string.
std::string GetCompressionFromName(std::string_view name);

// Whether a job's output can be written with `compression`.
bool CanWriteCompression(std::string_view compression);

// Throws BadInput if the content of the range's file is still compressed, or is an archive.
void CheckNotCompressed(const FileRange& file_range);

}  // namespace faro::table
