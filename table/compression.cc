#include "table/compression.h"

#include <fmt/core.h>

#include <array>

#include "common/fs/compress.h"
#include "common/fs/compression_formats.h"
#include "common/fs/compression_signatures.h"
#include "faro/errors.h"

namespace faro::table {

std::string GetCompressionFromName(std::string_view name) {
  const CompressionFormat* const format = FindCompressionFormat(name);
  return format == nullptr ? "" : std::string(format->extension);
}

bool CanWriteCompression(std::string_view compression) { return CanCompress(compression); }

void CheckNotCompressed(const FileRange& file_range) {
  const std::unique_ptr<ByteStream> bytes = file_range.Open(0);
  std::array<char, kSignaturePrefixSize> start{};
  size_t bytes_read = 0;
  while (bytes_read < start.size()) {
    const size_t count = bytes->Read(std::span(start).subspan(bytes_read));
    if (count == 0) break;
    bytes_read += count;
  }
  if (const auto description =
          DescribeCompressedData(file_range.name, {start.data(), bytes_read})) {
    throw BadInput(fmt::format("{}:1: the file is {}", file_range.name, *description));
  }
}

}  // namespace faro::table
