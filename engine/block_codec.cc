#include "engine/block_codec.h"

#include <zstd.h>

#include <algorithm>
#include <memory>
#include <string>

namespace faro {
namespace {

constexpr int kZstdLevel = 1;

// The zstd state that all runs of a thread share, since a merge may read thousands of runs.
struct BlockCodec {
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> compressor{ZSTD_createCCtx(), ZSTD_freeCCtx};
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> decompressor{ZSTD_createDCtx(),
                                                                    ZSTD_freeDCtx};
  std::string compressed;
};

BlockCodec& GetThreadLocalCodec() {
  thread_local BlockCodec codec;
  if (!codec.compressor || !codec.decompressor) throw std::bad_alloc();
  return codec;
}

}  // namespace

std::optional<size_t> CompressRecords(std::span<char> records) {
  BlockCodec& codec = GetThreadLocalCodec();
  codec.compressed.resize(ZSTD_compressBound(records.size()));
  const size_t size =
      ZSTD_compressCCtx(codec.compressor.get(), codec.compressed.data(), codec.compressed.size(),
                        records.data(), records.size(), kZstdLevel);
  if (ZSTD_isError(size) != 0 || size >= records.size()) return std::nullopt;
  std::copy_n(codec.compressed.begin(), size, records.begin());
  return size;
}

std::optional<size_t> DecompressRecords(std::span<char> buffer, size_t compressed_size) {
  BlockCodec& codec = GetThreadLocalCodec();
  codec.compressed.assign(buffer.data(), compressed_size);
  const size_t size = ZSTD_decompressDCtx(codec.decompressor.get(), buffer.data(), buffer.size(),
                                          codec.compressed.data(), compressed_size);
  if (ZSTD_isError(size) != 0) return std::nullopt;
  return size;
}

}  // namespace faro
