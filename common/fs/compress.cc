#include "common/fs/compress.h"

#define ZLIB_CONST
#include <bzlib.h>
#include <isa-l/igzip_lib.h>
#include <zlib.h>
#include <zstd.h>

#include "common/base/buffer.h"
#include "common/base/bytes.h"
#include "common/base/error.h"
#include "common/fs/compression_formats.h"

namespace faro {
namespace {

class Compressor : public Sink {
 public:
  explicit Compressor(std::unique_ptr<Sink> destination) : destination_(std::move(destination)) {}
  Compressor(const Compressor&) = delete;
  Compressor& operator=(const Compressor&) = delete;

  void Write(std::string_view bytes) final {
    while (!bytes.empty()) EncodeAndWrite(bytes, false);
  }
  uint64_t Finish() final {
    for (std::string_view empty_input; !EncodeAndWrite(empty_input, true);) {
    }
    return destination_->Finish();
  }

 protected:
  // Consumes from the front of `in` and `out`. If `is_last`, returns whether the stream is
  // complete.
  virtual bool Encode(std::string_view& in, std::span<char>& out, bool is_last) = 0;

  static void CheckCodecResult(bool succeeded) {
    if (!succeeded) throw Error(ErrorKind::kInternal, "compressing the output failed");
  }

 private:
  bool EncodeAndWrite(std::string_view& in, bool is_last) {
    std::span<char> free_space(buffer_.data(), buffer_.size());
    const bool complete = Encode(in, free_space, is_last);
    destination_->Write({buffer_.data(), free_space.data()});
    return complete;
  }

  std::unique_ptr<Sink> destination_;
  Buffer buffer_{256 * kKiB};
};

class GzipWriter final : public Compressor {
 public:
  explicit GzipWriter(std::unique_ptr<Sink> destination) : Compressor(std::move(destination)) {
    isal_deflate_init(&stream_);
    stream_.gzip_flag = IGZIP_GZIP;
    stream_.level = 2;
    stream_.level_buf = reinterpret_cast<uint8_t*>(tables_.data());
    stream_.level_buf_size = tables_.size();
  }

 private:
  bool Encode(std::string_view& in, std::span<char>& out, bool is_last) override {
    stream_.next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(in.data()));
    stream_.avail_in = in.size();
    stream_.next_out = reinterpret_cast<uint8_t*>(out.data());
    stream_.avail_out = out.size();
    stream_.end_of_stream = is_last;
    CheckCodecResult(isal_deflate(&stream_) == COMP_OK);
    in.remove_prefix(in.size() - stream_.avail_in);
    out = out.last(stream_.avail_out);
    return stream_.internal_state.state == ZSTATE_END;
  }

  Buffer tables_{ISAL_DEF_LVL2_DEFAULT};
  isal_zstream stream_{};
};

class DeflateWriter final : public Compressor {
 public:
  explicit DeflateWriter(std::unique_ptr<Sink> destination) : Compressor(std::move(destination)) {
    CheckCodecResult(deflateInit(&stream_, Z_DEFAULT_COMPRESSION) == Z_OK);
  }
  ~DeflateWriter() override { deflateEnd(&stream_); }

 private:
  bool Encode(std::string_view& in, std::span<char>& out, bool is_last) override {
    stream_.next_in = reinterpret_cast<const Bytef*>(in.data());
    stream_.avail_in = in.size();
    stream_.next_out = reinterpret_cast<Bytef*>(out.data());
    stream_.avail_out = out.size();
    const int status = deflate(&stream_, is_last ? Z_FINISH : Z_NO_FLUSH);
    CheckCodecResult(status == Z_OK || status == Z_STREAM_END);
    in.remove_prefix(in.size() - stream_.avail_in);
    out = out.last(stream_.avail_out);
    return status == Z_STREAM_END;
  }

  z_stream stream_{};
};

class Bzip2Writer final : public Compressor {
 public:
  explicit Bzip2Writer(std::unique_ptr<Sink> destination) : Compressor(std::move(destination)) {
    CheckCodecResult(BZ2_bzCompressInit(&stream_, 9, 0, 0) == BZ_OK);
  }
  ~Bzip2Writer() override { BZ2_bzCompressEnd(&stream_); }

 private:
  bool Encode(std::string_view& in, std::span<char>& out, bool is_last) override {
    stream_.next_in = const_cast<char*>(in.data());
    stream_.avail_in = in.size();
    stream_.next_out = out.data();
    stream_.avail_out = out.size();
    const int status = BZ2_bzCompress(&stream_, is_last ? BZ_FINISH : BZ_RUN);
    CheckCodecResult(status >= 0);
    in.remove_prefix(in.size() - stream_.avail_in);
    out = out.last(stream_.avail_out);
    return status == BZ_STREAM_END;
  }

  bz_stream stream_{};
};

class ZstdWriter final : public Compressor {
 public:
  explicit ZstdWriter(std::unique_ptr<Sink> destination) : Compressor(std::move(destination)) {
    CheckCodecResult(context_ != nullptr);
    ZSTD_CCtx_setParameter(context_, ZSTD_c_checksumFlag, 1);
  }
  ~ZstdWriter() override { ZSTD_freeCCtx(context_); }

 private:
  bool Encode(std::string_view& in, std::span<char>& out, bool is_last) override {
    ZSTD_inBuffer input{in.data(), in.size(), 0};
    ZSTD_outBuffer output{out.data(), out.size(), 0};
    const size_t unflushed_size =
        ZSTD_compressStream2(context_, &output, &input, is_last ? ZSTD_e_end : ZSTD_e_continue);
    CheckCodecResult(ZSTD_isError(unflushed_size) == 0);
    in.remove_prefix(input.pos);
    out = out.subspan(output.pos);
    return unflushed_size == 0;
  }

  ZSTD_CCtx* context_ = ZSTD_createCCtx();
};

}  // namespace

bool CanCompress(std::string_view extension) {
  const CompressionFormat* const format = FindCompressionFormat(fmt::format(".{}", extension));
  return format != nullptr && format->is_writable && format->extension == extension;
}

std::unique_ptr<Sink> NewCompressingSink(std::unique_ptr<Sink> destination,
                                         std::string_view extension) {
  if (!CanCompress(extension))
    throw Error(ErrorKind::kUsage, "{} is not gz, zst or bz2", extension);
  const StreamCodec codec = FindCompressionFormat(fmt::format(".{}", extension))->codec;
  if (codec == StreamCodec::kZstd) return std::make_unique<ZstdWriter>(std::move(destination));
  if (codec == StreamCodec::kBzip2) return std::make_unique<Bzip2Writer>(std::move(destination));
  if (codec == StreamCodec::kGzip) return std::make_unique<GzipWriter>(std::move(destination));
  return std::make_unique<DeflateWriter>(std::move(destination));
}

}  // namespace faro
