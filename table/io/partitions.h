#pragma once

// The columns that a file gets from the NAME=VALUE directories above it.

#include <memory>
#include <string>
#include <vector>

#include "faro/file_ranges.h"
#include "table/format.h"

namespace faro::table {

// From the outermost on.
std::vector<std::string> PartitionNamesOf(const FileRange& file_range);

// `files`, for files that all lie in such directories. Their columns are text and come last, in
// place of any of the same name in the files, unless the files declare a type other than text for
// it.
std::unique_ptr<Format> WithPartitions(std::unique_ptr<Format> files,
                                       std::vector<std::string> names);

}  // namespace faro::table
