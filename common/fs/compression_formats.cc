#include "common/fs/compression_formats.h"

#include <strings.h>

#include <algorithm>
#include <array>

namespace faro {
namespace {

constexpr auto kCompressionFormats = std::to_array<CompressionFormat>({
    {.extension = "gz", .codec = StreamCodec::kGzip, .is_writable = true},
    {.extension = "deflate", .codec = StreamCodec::kZlib, .is_writable = true},
    {.extension = "bz2", .codec = StreamCodec::kBzip2, .is_writable = true},
    {.extension = "zst", .codec = StreamCodec::kZstd, .is_writable = true},
    {.extension = "gzip", .codec = StreamCodec::kGzip},
    {.extension = "bgz", .codec = StreamCodec::kGzip},
    {.extension = "zstd", .codec = StreamCodec::kZstd},
    {.extension = "xz", .codec = StreamCodec::kXz},
    // clang-format off
    {"br"}, {"brotli"}, {"bz"}, {"bzip2"}, {"bz3"}, {"lz"}, {"lz4"}, {"lzma"}, {"lzo"},
    {"lzo_deflate"}, {"snappy"}, {"sz"}, {"z"}, {"zlib"}, {"zz"},
    {"7z"}, {"rar"}, {"tar"}, {"tbz"}, {"tbz2"}, {"tgz"}, {"txz"}, {"tzst"}, {"zip"},
    // clang-format on
});

bool HasExtension(std::string_view file_name, std::string_view extension) {
  if (file_name.size() <= extension.size()) return false;
  const std::string_view suffix = file_name.substr(file_name.size() - extension.size() - 1);
  return suffix.front() == '.' && strncasecmp(&suffix[1], extension.data(), extension.size()) == 0;
}

}  // namespace

const CompressionFormat* FindCompressionFormat(std::string_view file_name) {
  const auto* const found = std::ranges::find_if(kCompressionFormats, [&](const auto& format) {
    return HasExtension(file_name, format.extension);
  });
  return found == kCompressionFormats.end() ? nullptr : found;
}

bool HasPageCodecExtension(std::string_view file_name) {
  return FindCompressionFormat(file_name) != nullptr &&
         HasExtension(file_name.substr(0, file_name.rfind('.')), "parquet");
}

}  // namespace faro
