#pragma once

// What the maps send to the apply stage. A row's key is its --by and --order keys, and then the
// size of the first. Before its rows of a file, a partition gets a record without a key, which has
// the file's index and then its FileRange::Handle.

#include <cstdint>
#include <string_view>

#include "table/serialized_value.h"

namespace faro::apply {

// Where a row is in the input.
struct Origin {
  uint32_t file_index = 0;
  uint64_t offset = 0;
};

struct ShuffledRow {
  // The row's body is then appended.
  void PackHead(Encoder& out) const {
    StoreVarint(out.Extend(GetVarintSize(origin.file_index)), origin.file_index);
    table::SerializeTrivial(origin.offset, out);
    table::SerializeText(key, out);
    table::SerializeText(line, out);
  }

  static ShuffledRow Unpack(std::string_view value) {
    ShuffledRow row;
    const char* at = LoadVarint(value.data(), row.origin.file_index);
    row.origin.offset = table::DeserializeTrivial<uint64_t>(at);
    row.key = table::DeserializeText(at);
    row.line = table::DeserializeText(at);
    row.body = {at, value.end()};
    return row;
  }

  Origin origin;
  std::string_view key;   // Its --by values, packed.
  std::string_view line;  // For --rejects, or else empty.
  std::string_view body;  // A pickled dict, or a line of CSV.
};

}  // namespace faro::apply
