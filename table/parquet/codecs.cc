#include "table/parquet/codecs.h"

#include <brotli/decode.h>
#include <fmt/core.h>
#include <libdeflate.h>
#include <lz4.h>
#include <snappy.h>
#include <zstd.h>

#include <memory>
#include <new>

#include "table/parquet/limits.h"

namespace faro::table::parquet {
namespace {

template <class T, class Result>
auto WrapUnique(T* pointer, Result (*deleter)(T*)) {
  if (pointer == nullptr) throw std::bad_alloc();
  return std::unique_ptr<T, Result (*)(T*)>(pointer, deleter);
}

bool DecompressSnappy(std::string_view compressed, std::span<char> output) {
  size_t size = 0;
  return snappy::GetUncompressedLength(compressed.data(), compressed.size(), &size) &&
         size == output.size() &&
         snappy::RawUncompress(compressed.data(), compressed.size(), output.data());
}

// A page may consist of several gzip members.
bool DecompressGzip(std::string_view compressed, std::span<char> output) {
  thread_local const auto decompressor =
      WrapUnique(libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  while (!output.empty()) {
    size_t input_size = 0;
    size_t output_size = 0;
    if (libdeflate_gzip_decompress_ex(decompressor.get(), compressed.data(), compressed.size(),
                                      output.data(), output.size(), &input_size,
                                      &output_size) != LIBDEFLATE_SUCCESS) {
      return false;
    }
    compressed.remove_prefix(input_size);
    output = output.subspan(output_size);
  }
  return true;
}

bool DecompressBrotli(std::string_view compressed, std::span<char> output) {
  size_t size = output.size();
  return BrotliDecoderDecompress(
             compressed.size(), reinterpret_cast<const uint8_t*>(compressed.data()), &size,
             reinterpret_cast<uint8_t*>(output.data())) == BROTLI_DECODER_RESULT_SUCCESS &&
         size == output.size();
}

bool DecompressZstd(std::string_view compressed, std::span<char> output) {
  thread_local const auto decompressor = WrapUnique(ZSTD_createDCtx(), ZSTD_freeDCtx);
  return ZSTD_decompressDCtx(decompressor.get(), output.data(), output.size(), compressed.data(),
                             compressed.size()) == output.size();
}

bool DecompressLz4(std::string_view compressed, std::span<char> output) {
  const auto size = static_cast<int>(output.size());
  return LZ4_decompress_safe(compressed.data(), output.data(), static_cast<int>(compressed.size()),
                             size) == size;
}

// Each block is preceded by its uncompressed and compressed sizes, which are big-endian.
bool DecompressHadoopLz4(std::string_view compressed, std::span<char> output) {
  while (compressed.size() >= 2 * sizeof(uint32_t)) {
    const size_t output_size = __builtin_bswap32(LoadUnaligned<uint32_t>(compressed.data()));
    const size_t input_size =
        __builtin_bswap32(LoadUnaligned<uint32_t>(compressed.data() + sizeof(uint32_t)));
    compressed.remove_prefix(2 * sizeof(uint32_t));
    if (input_size > compressed.size() || output_size > output.size() ||
        !DecompressLz4(compressed.substr(0, input_size), output.first(output_size))) {
      return false;
    }
    compressed.remove_prefix(input_size);
    output = output.subspan(output_size);
  }
  return compressed.empty() && output.empty();
}

bool TryDecompress(Codec codec, std::string_view compressed, std::span<char> output) {
  switch (codec) {
    case Codec::kNone:
      return compressed.size() == output.size() &&
             compressed.copy(output.data(), output.size()) == output.size();
    case Codec::kSnappy:
      return DecompressSnappy(compressed, output);
    case Codec::kGzip:
      return DecompressGzip(compressed, output);
    case Codec::kBrotli:
      return DecompressBrotli(compressed, output);
    case Codec::kHadoopLz4:
      // Early versions of Arrow wrote unframed LZ4 blocks under the same codec number.
      return DecompressHadoopLz4(compressed, output) || DecompressLz4(compressed, output);
    case Codec::kZstd:
      return DecompressZstd(compressed, output);
    case Codec::kLz4:
      return DecompressLz4(compressed, output);
    case Codec::kLzo:
      throw ReadError("unsupported compression codec LZO");
  }
  throw ReadError(
      fmt::format("unknown compression codec {}; expected 0 to 7", static_cast<int32_t>(codec)));
}

}  // namespace

void DecompressPage(Codec codec, std::string_view compressed, std::span<char> output) {
  if (output.empty()) return;  // Some writers compress an empty page and others do not.
  if (!TryDecompress(codec, compressed, output)) {
    ThrowCorruptFileError(
        fmt::format("cannot decompress a page of {} bytes to {} bytes with codec {}",
                    compressed.size(), output.size(), static_cast<int32_t>(codec)));
  }
}

void CompressPage(std::string_view page, Bytes& out) {
  const size_t start = out.size();
  size_t size = 0;
  snappy::RawCompress(page.data(), page.size(),
                      out.Extend(snappy::MaxCompressedLength(page.size())), &size);
  out.Truncate(start + size);
}

uint32_t ComputeCrc32(std::string_view bytes) {
  return libdeflate_crc32(0, bytes.data(), bytes.size());
}

}  // namespace faro::table::parquet
