#pragma once

// The file name extensions that indicate compression or an archive, for input and for output.

#include <cstdint>
#include <string_view>

namespace faro {

enum class StreamCodec : uint8_t { kUnsupported, kGzip, kZlib, kBzip2, kZstd, kXz };

struct CompressionFormat {
  std::string_view extension;  // In lower case, without the dot.
  StreamCodec codec = StreamCodec::kUnsupported;
  bool is_writable = false;
};

// Looks up the last extension of `file_name`, ignoring case. Returns null if it is not listed.
const CompressionFormat* FindCompressionFormat(std::string_view file_name);

// Whether `file_name` has the form NAME.parquet.gzip, where the last extension names the codec of
// the Parquet pages and the file as a whole is not compressed.
bool HasPageCodecExtension(std::string_view file_name);

}  // namespace faro
