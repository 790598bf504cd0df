#include "common/fs/compression_signatures.h"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <array>

#include "common/base/bytes.h"
#include "common/base/text.h"
#include "common/fs/compression_formats.h"
#include "common/fs/decompress.h"

namespace faro {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::string_view bytes;
  std::string_view format;
  std::string_view advice;
  std::string_view extension = {};  // The extension under which Faro decompresses the format.
  size_t offset = 0;
};

constexpr std::string_view kDecompressAdvice = "decompress or extract it first";
constexpr std::string_view kZipDescription = "a zip archive or a workbook";
constexpr std::string_view kZipAdvice = "extract it, or save it as CSV";

constexpr Signature kZstdSignature{"\x28\xb5\x2f\xfd", "zstd data", "pipe it through zstdcat",
                                   ".zst"};
constexpr Signature kZlibSignature{"\x78\x9c", "zlib data", kDecompressAdvice, ".deflate"};

// Each signature is long or unusual enough that text does not start with it.
constexpr std::array kSignatures = {
    Signature{"\x1f\x8b", "gzip data", "pipe it through zcat", ".gz"},
    kZstdSignature,
    Signature{"\3757zXZ", "xz data", "pipe it through xzcat", ".xz"},
    kZlibSignature,
    Signature{"\x1f\x9d", "data from compress", "pipe it through zcat"},
    Signature{"\x5d\0\0"sv, "lzma data", "pipe it through xzcat"},
    Signature{"\x04\x22\x4d\x18", "LZ4 data", "pipe it through lz4cat"},
    Signature{"\x02\x21\x4c\x18", "LZ4 data", "pipe it through lz4cat"},
    Signature{"LZIP\1", "lzip data", kDecompressAdvice},
    Signature{"\x89LZO\0"sv, "LZO data", kDecompressAdvice},
    Signature{"\xff\6\0\0sNaPpY"sv, "Snappy data", kDecompressAdvice},
    Signature{"PK\3\4", kZipDescription, kZipAdvice},
    Signature{"PK\5\6", kZipDescription, kZipAdvice},
    Signature{"PK\7\10", kZipDescription, kZipAdvice},
    Signature{"\xd0\xcf\x11\xe0", kZipDescription, kZipAdvice},
    Signature{"7z\xbc\xaf\x27\x1c", "a 7z archive", kDecompressAdvice},
    Signature{"Rar!\x1a\7", "a RAR archive", kDecompressAdvice},
    Signature{"ustar\00000"sv, "a tar archive", kDecompressAdvice, "", 257},
    Signature{"ustar  \0"sv, "a tar archive", kDecompressAdvice, "", 257},
    Signature{"PAR1\x15", "Parquet", "a command for tables reads it with --format parquet"},
};

// "BZh" and the block size are plain text, so a block or end-of-stream magic number must follow.
constexpr Signature kBzip2Signature{"BZh", "bzip2 data", "pipe it through bzcat", ".bz2"};

bool HasBytesAt(std::string_view prefix, size_t offset, std::string_view bytes) {
  return prefix.substr(std::min(offset, prefix.size())).starts_with(bytes);
}

// Whether `prefix` is UTF-8 without control characters other than white space.
bool IsPlainText(std::string_view prefix) {
  const auto is_control = [](uint8_t byte) { return byte < '\t' || (byte > '\r' && byte < ' '); };
  // The last character may be incomplete.
  for (size_t i = 0; i < 3 && prefix.size() >= kSignaturePrefixSize - i && !IsUtf8(prefix); ++i) {
    prefix.remove_suffix(1);
  }
  return IsUtf8(prefix) && std::ranges::none_of(prefix, is_control);
}

// Some zlib headers are also text, such as "x^", so the bytes after the header must inflate.
bool IsZlibStream(std::string_view prefix) {
  if (IsPlainText(prefix)) return false;
  std::array<Bytef, 4 * kKiB> output{};
  const auto* const input = reinterpret_cast<const Bytef*>(prefix.data());
  z_stream stream{.next_in = const_cast<Bytef*>(input),
                  .avail_in = static_cast<uInt>(prefix.size()),
                  .next_out = output.data(),
                  .avail_out = output.size()};
  if (inflateInit(&stream) != Z_OK) throw std::bad_alloc();
  const int status = inflate(&stream, Z_NO_FLUSH);
  inflateEnd(&stream);
  const bool is_whole_file = prefix.size() < kSignaturePrefixSize;
  return status == Z_STREAM_END || (status == Z_OK && (stream.avail_out == 0 || !is_whole_file));
}

// A skippable frame has one of 16 magic numbers (RFC 8878, 3.1.2).
bool IsZstdSkippableFrame(std::string_view prefix) {
  return prefix.size() >= sizeof(uint32_t) &&
         LoadUnaligned<uint32_t>(prefix.data()) >> 4 == 0x184D2A5;
}

const Signature* FindSignature(std::string_view prefix) {
  if (IsZstdSkippableFrame(prefix)) return &kZstdSignature;
  if (prefix.starts_with(kBzip2Signature.bytes) &&
      (HasBytesAt(prefix, 4, "1AY&SY") || HasBytesAt(prefix, 4, "\x17\x72\x45\x38\x50\x90"))) {
    return &kBzip2Signature;
  }
  for (const Signature& signature : kSignatures) {
    if (HasBytesAt(prefix, signature.offset, signature.bytes)) return &signature;
  }
  return IsZlibStream(prefix) ? &kZlibSignature : nullptr;
}

}  // namespace

std::optional<std::string> DescribeCompressedData(std::string_view name, std::string_view prefix) {
  prefix = prefix.substr(0, kSignaturePrefixSize);
  const Signature* const found = FindSignature(prefix);
  if (found == nullptr) {
    // Brotli and Hadoop's block codecs have no magic number, so only the extension identifies them.
    const std::string_view content_name =
        IsCompressed(name) ? name.substr(0, name.rfind('.')) : name;
    const CompressionFormat* const format = FindCompressionFormat(content_name);
    if (format == nullptr || format->codec != StreamCodec::kUnsupported || IsPlainText(prefix)) {
      return std::nullopt;
    }
    return fmt::format(
        "compressed as .{}, which is not supported; decompress it first, or rename it if it is "
        "not compressed",
        format->extension);
  }
  if (IsCompressed(name)) {
    return fmt::format("compressed twice, and contains {}; {}", found->format, kDecompressAdvice);
  }
  if (found->extension.empty()) return fmt::format("{}; {}", found->format, found->advice);
  return fmt::format("{}; give it a name that ends in {}, or {}", found->format, found->extension,
                     found->advice);
}

}  // namespace faro
