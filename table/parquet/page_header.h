#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "table/parquet/file_bytes.h"

namespace faro::table::parquet {

// The enum values are Parquet's. A file may contain other values.
enum class Encoding : int32_t {
  kPlain = 0,
  kPlainDictionary = 2,
  kRle = 3,
  kBitPacked = 4,
  kDeltaBinaryPacked = 5,
  kDeltaLengthByteArray = 6,
  kDeltaByteArray = 7,
  kDictionary = 8,
  kByteStreamSplit = 9,
};

struct PageHeader {
  // The enum values are Parquet's. A page of any other kind is skipped.
  enum class Kind : int32_t { kData = 0, kDictionary = 2, kDataV2 = 3 };

  bool is_data() const { return kind == Kind::kData || kind == Kind::kDataV2; }

  Kind kind = Kind::kData;
  uint32_t size = 0;  // Size of the body in the file, excluding the header.
  uint32_t uncompressed_size = 0;
  std::optional<uint32_t> checksum;  // CRC-32 of the body as it is in the file.
  uint32_t entry_count = 0;
  Encoding encoding = Encoding::kPlain;

  // Only for kData.
  Encoding repetition_encoding = Encoding::kRle;
  Encoding definition_encoding = Encoding::kRle;

  // Only for kDataV2, whose levels are never compressed. Both `size` and `uncompressed_size`
  // include the levels.
  uint32_t repetitions_size = 0;
  uint32_t definitions_size = 0;
  bool is_compressed = true;
};

// Reads and validates the next page header in `range`. Throws ReadError.
PageHeader ReadPageHeader(RangeReader& range);
// Serializes `header`, whose kind must be kData or kDictionary.
std::string EncodePageHeader(const PageHeader& header);

}  // namespace faro::table::parquet
