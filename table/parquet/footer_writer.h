#pragma once

// A part is the row groups that one task writes. The task does not know the part's offset in the
// file, so it records offsets relative to the part, and WriteFooter makes them absolute.

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "faro/output.h"
#include "table/parquet/chunk_writer.h"
#include "table/parquet/footer.h"

namespace faro::table::parquet {

struct SortingColumn {
  uint32_t leaf = 0;
  bool descending = false;
  bool nulls_first = false;
};

// The schema, sort order and metadata that all parts of a file share.
struct FileDescription {
  Node root;
  std::vector<Leaf> leaves;
  std::vector<SortingColumn> order;
  std::vector<KeyValue> metadata;
};

// The row group metadata of one part. All methods throw BadInput if the footer would exceed a
// reader's limits.
class PartDescription {
 public:
  void AddRowGroup(const FileDescription& file, uint64_t row_count,
                   std::span<const WrittenChunk> chunks);
  // Returns the serialized description, and resets this object for the next part.
  std::string SerializeAndReset();

  // Writes the footer of a file in which the `parts` follow the 4 magic bytes. Each element of
  // `parts` is a result of SerializeAndReset.
  static void WriteFooter(const FileDescription& file, std::span<const std::string> parts,
                          Output& out);

 private:
  struct Totals {
    uint64_t size = 0;
    uint64_t row_count = 0;
    uint64_t group_count = 0;
  };

  Totals totals_;
  std::string groups_;
};

}  // namespace faro::table::parquet
