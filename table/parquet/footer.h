#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "table/parquet/codecs.h"
#include "table/parquet/file_bytes.h"
#include "table/parquet/schema.h"

namespace faro::table::parquet {

// The magic bytes at the start and the end of a file.
inline constexpr std::string_view kMagic = "PAR1";

// The pages of one leaf in one row group.
struct Chunk {
  uint64_t offset = 0;
  uint64_t size = 0;
  uint64_t uncompressed_size = 0;
  uint64_t entry_count = 0;
  Codec codec = Codec::kNone;
};

struct RowGroup {
  uint64_t first_row = 0;
  uint64_t row_count = 0;
  uint64_t size = 0;
  uint64_t size_before = 0;   // Total size of all earlier row groups.
  std::vector<Chunk> chunks;  // Indexed by leaf.
};

struct KeyValue {
  std::string key;
  std::optional<std::string> value;
};

// A pandas index that is stored only in the metadata. Row i has the value start + i * step.
struct RangeIndex {
  std::string name;
  int64_t start = 0;
  int64_t step = 1;
};

// A Footer may be moved, but the `leaves` of a copy would point into the original's `root`.
struct Footer {
  Node root;
  std::vector<Leaf> leaves;
  std::vector<RowGroup> groups;  // Excludes empty row groups.
  uint64_t row_count = 0;
  std::vector<KeyValue> metadata;
  std::optional<RangeIndex> range_index;  // The last child of `root`. It has no leaf.
  uint64_t offset = 0;                    // Where the pages end and the footer starts.
};

// Reads the footer of `file`, and validates that every chunk lies before it. Throws BadInput, with
// the file's name, if the file is not Parquet, is encrypted, truncated or corrupt, or exceeds a
// limit.
Footer ReadFooter(FileBytes& file);

}  // namespace faro::table::parquet
