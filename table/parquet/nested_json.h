#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "faro/codec.h"
#include "table/parquet/schema.h"
#include "table/value.h"

namespace faro::table::parquet {

// Like AppendJson, but writes text that is not UTF-8 in the same way as bytes, so it cannot fail.
void AppendJsonLenient(Value value, Encoder& out);

// Assembles nested values as JSON. A list becomes an array, and a struct an object. A map becomes
// an object, or an array of its pairs if its keys are nested too.
class JsonAssembler {
 public:
  // Appends the JSON of `node` to `out`. `entries` has one row's entries for each leaf of `node`
  // (see entries.h). Throws ReadError if they are inconsistent, or if the JSON exceeds `max_size`.
  void Assemble(const Node& node, std::span<const std::string_view> entries, uint64_t max_size,
                Encoder& out);

 private:
  struct LeafCursor {
    std::string_view unread;
    uint8_t next_repetition = 0;
  };

  void AppendField(const Node& node);
  // Appends the value of a non-null `node`, or one element of a repeated `node`.
  void AppendContent(const Node& node);
  void AppendStruct(const Node& node);
  void AppendPair(const Node& pair);
  void AppendElements(const Node& repeated, std::string_view brackets, const auto& append_element);
  // Skips the single entry that each leaf has for a `node` that is null or empty.
  void SkipNullEntries(const Node& node);
  Value ConsumeValue(const Node& leaf);
  LeafCursor& GetLeafCursor(const Node& node) { return leaves_[node.first_leaf - first_leaf_]; }
  uint8_t PeekDefinition(const Node& node);

  uint32_t first_leaf_ = 0;
  std::vector<LeafCursor> leaves_;
  uint64_t max_size_ = 0;
  Encoder* out_ = nullptr;
  std::string scratch_;
};

}  // namespace faro::table::parquet
