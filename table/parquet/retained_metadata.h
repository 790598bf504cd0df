#pragma once

// Propagates the input files' key-value metadata to the output, as a TablePlan::metadata. The
// output gets only the metadata that remains valid for its rows and columns.

#include <string>
#include <string_view>
#include <vector>

#include "table/parquet/footer.h"

namespace faro::table::parquet {

// Serializes the metadata of `footer` that is valid for any subset of the file's rows, in any
// order. The result is never empty.
std::string ExtractRetainedMetadata(const Footer& footer);

// Returns the metadata that is valid for the rows of both `retained` and `other_retained`.
std::string IntersectMetadata(std::string_view retained, std::string_view other_retained);

// Returns the key-value pairs for an output file with the schema `root`.
std::vector<KeyValue> BuildOutputMetadata(const Node& root, std::string_view retained);

}  // namespace faro::table::parquet
