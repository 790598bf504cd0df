#include "common/fs/decompress.h"

#include <bzlib.h>
#include <fmt/core.h>
#include <isa-l/igzip_lib.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <array>

#include "common/base/buffer.h"
#include "common/base/bytes.h"
#include "common/fs/compression_formats.h"
#include "common/fs/read_ahead.h"

namespace faro {
namespace {

// The padding allowed after the last member. Tapes and dd pad a file's last block with zeros.
enum class Padding { kNone, kZeros };

// Reads the members of an archive, one after another.
class Decompressor : public Source {
 public:
  Decompressor(std::unique_ptr<Source> compressed, std::string_view format, Padding padding)
      : compressed_(std::move(compressed)), format_(format), padding_(padding) {}
  Decompressor(const Decompressor&) = delete;
  Decompressor& operator=(const Decompressor&) = delete;

  size_t Read(std::span<char> buffer) final {
    buffer =
        buffer.first(std::min<size_t>(buffer.size(), kGiB));  // The libraries count in 32 bits.
    for (std::span<char> free_space = buffer;;) {
      const bool at_end = !RefillInput();
      if (member_ended_) {
        if (at_end || (padding_ == Padding::kZeros && pending_.front() == 0)) {
          if (!at_end) SkipPadding();
          CheckLastMember();
          return 0;
        }
        Restart();
      }
      member_ended_ = Decode(pending_, free_space);
      if (free_space.size() < buffer.size()) return buffer.size() - free_space.size();
      if (at_end && !member_ended_) ThrowCorruptDataError("the stream is truncated");
    }
  }

 protected:
  // Consumes from the front of both spans. Returns whether a member has just ended.
  // `in` is empty only at the end of the file.
  virtual bool Decode(std::span<char>& in, std::span<char>& out) = 0;
  virtual void Restart() = 0;
  // Throws if the member that has just ended may not be the file's last.
  virtual void CheckLastMember() const {}

  [[noreturn]] void ThrowCorruptDataError(std::string_view cause) const {
    throw CorruptArchive(fmt::format("the {} data is corrupt: {}", format_, cause));
  }

 private:
  // Refills `pending_` if it is empty. Returns whether any compressed bytes remain.
  bool RefillInput() {
    if (pending_.empty()) {
      pending_ = {buffer_.data(), compressed_->Read({buffer_.data(), buffer_.size()})};
    }
    return !pending_.empty();
  }

  void SkipPadding() {
    while (RefillInput()) {
      if (std::ranges::any_of(pending_, [](char byte) { return byte != 0; })) {
        ThrowCorruptDataError("non-zero data follows the zero padding");
      }
      pending_ = {};
    }
  }

  std::unique_ptr<Source> compressed_;
  std::string_view format_;
  Padding padding_;
  Buffer buffer_{128 * kKiB};
  std::span<char> pending_;
  bool member_ended_ = false;
};

class GzipReader final : public Decompressor {
 public:
  explicit GzipReader(std::unique_ptr<Source> compressed)
      : Decompressor(std::move(compressed), "gzip", Padding::kZeros) {
    InitializeDecoder();
  }

 private:
  bool Decode(std::span<char>& in, std::span<char>& out) override {
    state_.next_in = reinterpret_cast<uint8_t*>(in.data());
    state_.avail_in = in.size();
    state_.next_out = reinterpret_cast<uint8_t*>(out.data());
    state_.avail_out = out.size();
    if (!is_past_header_) is_past_header_ = ReadHeader();
    const int status = is_past_header_ ? isal_inflate(&state_) : ISAL_DECOMP_OK;
    if (status == ISAL_INCORRECT_CHECKSUM)
      ThrowCorruptDataError("a member's checksum or length does not match its content");
    if (status != ISAL_DECOMP_OK) ThrowCorruptDataError("a block cannot be decoded");
    in = in.last(state_.avail_in);
    out = out.last(state_.avail_out);
    return state_.block_state == ISAL_BLOCK_FINISH;
  }
  void Restart() override { InitializeDecoder(); }

  // BGZF marks each member with the extra subfield "BC" and ends in an empty one (SAMv1, 4.1).
  void CheckLastMember() const override {
    const std::string_view extra_field(extra_field_.data(), header_.extra_len);
    if (extra_field.starts_with({"BC\2\0", 4}) && state_.total_out != 0) {
      ThrowCorruptDataError("the file is truncated: it lacks BGZF's end-of-file block");
    }
  }

  void InitializeDecoder() {
    isal_inflate_init(&state_);
    isal_gzip_header_init(&header_);
    header_.extra = reinterpret_cast<uint8_t*>(extra_field_.data());
    header_.extra_buf_len = extra_field_.size();
    state_.crc_flag = ISAL_GZIP_NO_HDR_VER;
    is_past_header_ = false;
  }

  // isal_inflate could parse the header, but loses its flags if the header spans two input buffers.
  bool ReadHeader() {
    const int status = isal_read_gzip_header(&state_, &header_);
    if (status != ISAL_DECOMP_OK && status != ISAL_END_INPUT)
      ThrowCorruptDataError(fmt::format("a header is invalid (ISA-L status {})", status));
    return status == ISAL_DECOMP_OK;
  }

  inflate_state state_{};
  isal_gzip_header header_{};
  Buffer extra_field_{64 * kKiB};  // The extra field's length is a 16-bit number.
  bool is_past_header_ = false;
};

class ZlibReader final : public Decompressor {
 public:
  explicit ZlibReader(std::unique_ptr<Source> compressed)
      : Decompressor(std::move(compressed), "zlib", Padding::kNone) {
    if (inflateInit(&stream_) != Z_OK) throw std::bad_alloc();
  }
  ~ZlibReader() override { inflateEnd(&stream_); }

 private:
  bool Decode(std::span<char>& in, std::span<char>& out) override {
    stream_.next_in = reinterpret_cast<Bytef*>(in.data());
    stream_.avail_in = in.size();
    stream_.next_out = reinterpret_cast<Bytef*>(out.data());
    stream_.avail_out = out.size();
    const int status = inflate(&stream_, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) {
      ThrowCorruptDataError(stream_.msg != nullptr ? stream_.msg : zError(status));
    }
    in = in.last(stream_.avail_in);
    out = out.last(stream_.avail_out);
    return status == Z_STREAM_END;
  }
  void Restart() override { inflateReset(&stream_); }

  z_stream stream_{};
};

class Bzip2Reader final : public Decompressor {
 public:
  explicit Bzip2Reader(std::unique_ptr<Source> compressed)
      : Decompressor(std::move(compressed), "bzip2", Padding::kZeros) {
    InitializeDecoder();
  }
  ~Bzip2Reader() override { BZ2_bzDecompressEnd(&stream_); }

 private:
  bool Decode(std::span<char>& in, std::span<char>& out) override {
    stream_.next_in = in.data();
    stream_.avail_in = in.size();
    stream_.next_out = out.data();
    stream_.avail_out = out.size();
    const int status = BZ2_bzDecompress(&stream_);
    if (status == BZ_MEM_ERROR) throw std::bad_alloc();
    if (status == BZ_DATA_ERROR_MAGIC) ThrowCorruptDataError("a header is invalid");
    if (status != BZ_OK && status != BZ_STREAM_END)
      ThrowCorruptDataError("a block is malformed or fails its checksum");
    in = in.last(stream_.avail_in);
    out = out.last(stream_.avail_out);
    return status == BZ_STREAM_END;
  }
  void Restart() override {
    BZ2_bzDecompressEnd(&stream_);
    InitializeDecoder();
  }
  void InitializeDecoder() {
    if (BZ2_bzDecompressInit(&stream_, 0, 0) != BZ_OK) throw std::bad_alloc();
  }

  bz_stream stream_{};
};

class ZstdReader final : public Decompressor {
 public:
  explicit ZstdReader(std::unique_ptr<Source> compressed)
      : Decompressor(std::move(compressed), "zstd", Padding::kNone) {
    if (context_ == nullptr) throw std::bad_alloc();
  }
  ~ZstdReader() override { ZSTD_freeDCtx(context_); }

 private:
  bool Decode(std::span<char>& in, std::span<char>& out) override {
    ZSTD_inBuffer input{in.data(), in.size(), 0};
    ZSTD_outBuffer output{out.data(), out.size(), 0};
    const size_t status = ZSTD_decompressStream(context_, &output, &input);
    if (ZSTD_getErrorCode(status) == ZSTD_error_frameParameter_windowTooLarge) {
      throw CorruptArchive(
          "the zstd data needs a window of more than 128 MiB; pipe it through zstdcat --long=31");
    }
    if (ZSTD_isError(status) != 0) ThrowCorruptDataError(ZSTD_getErrorName(status));
    in = in.subspan(input.pos);
    out = out.subspan(output.pos);
    return status == 0;
  }
  void Restart() override {}  // The context continues with the next frame automatically.

  ZSTD_DCtx* context_ = ZSTD_createDCtx();
};

// liblzma reads all streams, and the padding that the format allows, as one member.
class XzReader final : public Decompressor {
 public:
  explicit XzReader(std::unique_ptr<Source> compressed)
      : Decompressor(std::move(compressed), "xz", Padding::kNone) {
    const uint32_t flags = LZMA_CONCATENATED | LZMA_TELL_UNSUPPORTED_CHECK;
    if (lzma_stream_decoder(&stream_, kMemoryLimit, flags) != LZMA_OK) throw std::bad_alloc();
  }
  ~XzReader() override { lzma_end(&stream_); }

 private:
  // The same as zstd's window limit. xz -9 needs 65 MiB.
  static constexpr uint64_t kMemoryLimit = 128 * kMiB;

  bool Decode(std::span<char>& in, std::span<char>& out) override {
    stream_.next_in = reinterpret_cast<const uint8_t*>(in.data());
    stream_.avail_in = in.size();
    stream_.next_out = reinterpret_cast<uint8_t*>(out.data());
    stream_.avail_out = out.size();
    const lzma_ret status = lzma_code(&stream_, in.empty() ? LZMA_FINISH : LZMA_RUN);
    CheckStatus(status);
    in = in.last(stream_.avail_in);
    out = out.last(stream_.avail_out);
    return status == LZMA_STREAM_END;
  }
  void Restart() override {}

  void CheckStatus(lzma_ret status) const {
    switch (status) {
      case LZMA_OK:
      case LZMA_STREAM_END:
      case LZMA_BUF_ERROR:
        return;
      case LZMA_MEM_ERROR:
        throw std::bad_alloc();
      case LZMA_MEMLIMIT_ERROR:
        throw CorruptArchive(fmt::format(
            "the xz data needs more than {} MiB of memory to decompress; pipe it through xzcat",
            kMemoryLimit / kMiB));
      case LZMA_FORMAT_ERROR:
        ThrowCorruptDataError("a header is invalid");
      case LZMA_OPTIONS_ERROR:
      case LZMA_UNSUPPORTED_CHECK:
        ThrowCorruptDataError("a header names an unknown filter or check");
      default:
        ThrowCorruptDataError("a header or block is malformed or fails its checksum");
    }
  }

  lzma_stream stream_{};
};

StreamCodec GetStreamCodec(std::string_view file_name) {
  const CompressionFormat* const format = FindCompressionFormat(file_name);
  if (format == nullptr || HasPageCodecExtension(file_name)) return StreamCodec::kUnsupported;
  return format->codec;
}

std::unique_ptr<Source> NewDecompressor(StreamCodec codec, std::unique_ptr<Source> compressed) {
  if (codec == StreamCodec::kGzip) return std::make_unique<GzipReader>(std::move(compressed));
  if (codec == StreamCodec::kZlib) return std::make_unique<ZlibReader>(std::move(compressed));
  if (codec == StreamCodec::kBzip2) return std::make_unique<Bzip2Reader>(std::move(compressed));
  if (codec == StreamCodec::kZstd) return std::make_unique<ZstdReader>(std::move(compressed));
  return std::make_unique<XzReader>(std::move(compressed));
}

}  // namespace

bool IsCompressed(std::string_view name) {
  return GetStreamCodec(name) != StreamCodec::kUnsupported;
}

std::unique_ptr<Source> OpenContent(FileSystem& files, const InputFile& file, uint64_t offset) {
  if (!IsCompressed(file.name)) return files.Open(file, offset);
  std::unique_ptr<Source> content =
      NewReadAheadSource(NewDecompressor(GetStreamCodec(file.name), files.Open(file, 0)));
  for (std::array<char, 16 * kKiB> skipped; offset > 0;) {
    const size_t count = content->Read(std::span(skipped).first(std::min(offset, skipped.size())));
    offset = count == 0 ? 0 : offset - count;
  }
  return content;
}

}  // namespace faro
