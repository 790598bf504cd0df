#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "faro/output.h"
#include "table/parquet/bounds.h"
#include "table/parquet/dictionary_builder.h"
#include "table/parquet/page_header.h"
#include "table/parquet/plain_values.h"

namespace faro::table::parquet {

// The metadata of a written column chunk, for the footer.
struct WrittenChunk {
  uint64_t size = 0;
  uint64_t uncompressed_size = 0;
  uint64_t dictionary_size = 0;  // Size of the dictionary page, or 0 if there is none.
  uint64_t entry_count = 0;
  uint64_t null_count = 0;
  std::optional<Bounds> bounds;
};

// Collects one leaf's chunk of a row group, as compressed pages.
class ChunkWriter {
 public:
  // Buffers that the ChunkWriters of a row group share. The next row group can reuse them after
  // emptying `bodies`, which is cheaper than allocating new memory.
  struct SharedBuffers {
    Bytes bodies;  // The compressed bodies of all finished pages.
    std::vector<uint32_t> indexes;
    Bytes levels;
    Bytes encoded;
  };

  ChunkWriter(const Node& leaf, SharedBuffers& buffers)
      : width_(leaf.type.width),
        leaf_(leaf),
        buffers_(buffers),
        dictionary_(width_),
        bounds_(leaf.type) {}

  // An entry has a repetition level only if the leaf is within a repeated node, and a value only if
  // its definition level is the leaf's maximum.
  void AppendRepetition(uint8_t level) { repetitions_.AppendByte(level); }
  [[gnu::always_inline]] void AppendDefinition(uint8_t level) { definitions_.AppendByte(level); }
  [[gnu::always_inline]] void AppendValue(std::string_view raw) {
    AppendPlain(raw, width_, values_);
  }

  // Encodes and compresses the current page. Must be called at a row boundary.
  void EndPage();
  // Writes the chunk to `out`. Must follow EndPage, and must be the last call.
  WrittenChunk WriteTo(Output& out);

  uint64_t GetMemoryUsage() const;

 private:
  struct Page {
    std::string header;
    size_t start = 0;  // Offset of the body in SharedBuffers::bodies.
    size_t size = 0;
  };

  // Replaces `values_` with the encoded values that follow the page's levels.
  Encoding EncodeValues();
  Page AppendCompressedPage(PageHeader header, std::string_view body);

  uint32_t width_;
  Bytes repetitions_;
  Bytes definitions_;
  Bytes values_;

  const Node& leaf_;
  SharedBuffers& buffers_;
  DictionaryBuilder dictionary_;
  BoundsFinder bounds_;
  std::vector<Page> pages_;
  WrittenChunk written_;
};

}  // namespace faro::table::parquet
