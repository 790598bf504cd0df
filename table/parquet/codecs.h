#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "table/parquet/bytes.h"

namespace faro::table::parquet {

// The enum values are Parquet's. A file may contain other values.
enum class Codec : int32_t { kNone, kSnappy, kGzip, kLzo, kBrotli, kHadoopLz4, kZstd, kLz4 };

// Decompresses `compressed` to exactly output.size() bytes, or throws ReadError.
void DecompressPage(Codec codec, std::string_view compressed, std::span<char> output);
// Compresses `page` with Snappy and appends the result to `out`.
void CompressPage(std::string_view page, Bytes& out);

uint32_t ComputeCrc32(std::string_view bytes);

}  // namespace faro::table::parquet
