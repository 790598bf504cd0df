#include <gtest/gtest.h>
#include <zlib.h>

#include "common/base/bytes.h"
#include "common/fs/decompress.h"
#include "common/fs/read_ahead.h"
#include "tests/support/errors.h"
#include "tests/support/random.h"

namespace faro {
namespace {

// Compresses `text` with zlib, and sets every optional header field.
std::string MakeGzipMember(std::string text, const std::string& subfield_id = "XY") {
  std::string extra = subfield_id + std::string("\2\0ab", 4);
  std::string name = "name.csv";
  std::string comment = "a comment";
  gz_header header{.extra = reinterpret_cast<Bytef*>(extra.data()),
                   .extra_len = static_cast<uInt>(extra.size()),
                   .name = reinterpret_cast<Bytef*>(name.data()),
                   .comment = reinterpret_cast<Bytef*>(comment.data()),
                   .hcrc = 1};
  std::string compressed(text.size() + 200, '\0');
  z_stream stream{.next_in = reinterpret_cast<Bytef*>(text.data()),
                  .avail_in = static_cast<uInt>(text.size()),
                  .next_out = reinterpret_cast<Bytef*>(compressed.data()),
                  .avail_out = static_cast<uInt>(compressed.size())};
  deflateInit2(&stream, 6, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
  deflateSetHeader(&stream, &header);
  EXPECT_EQ(deflate(&stream, Z_FINISH), Z_STREAM_END);
  compressed.resize(stream.total_out);
  deflateEnd(&stream);
  return compressed;
}

void AppendAllBytes(Source& source, size_t read_size, std::string& text) {
  std::string part(read_size, '\0');
  while (const size_t count = source.Read(part)) text.append(part, 0, count);
}

// A file whose reads return at most `step` bytes each.
struct ShortReadFile final : FileSystem {
  struct ShortReadSource final : Source {
    ShortReadSource(std::string_view bytes, size_t max_bytes) : remaining(bytes), step(max_bytes) {}
    size_t Read(std::span<char> buffer) override {
      return remaining.Read(buffer.first(std::min(step, buffer.size())));
    }
    MemorySource remaining;
    size_t step;
  };

  std::vector<InputFile> List(const std::string&, const ListRules&) override { return {}; }
  std::unique_ptr<Source> Open(const InputFile&, uint64_t) override {
    return std::make_unique<ShortReadSource>(bytes, step);
  }
  std::unique_ptr<Sink> Create(const std::string&) override { return nullptr; }

  std::string bytes;
  size_t step = 1;
};

std::string Gunzip(const std::string& bytes, size_t step, size_t read_size = 1000) {
  ShortReadFile file;
  file.bytes = bytes;
  file.step = step;
  std::string text;
  AppendAllBytes(*OpenContent(file, {.name = "in.gz"}, 0), read_size, text);
  return text;
}

TEST(GzipReader, MembersMayArriveInChunksOfAnySize) {
  const std::string long_text =
      test::Random(1).GenerateText("ab\n", 100'000) + std::string(70'000, 'c');
  const std::string bytes = MakeGzipMember("one\n") + MakeGzipMember("") +
                            MakeGzipMember(long_text) + MakeGzipMember("two\n") +
                            std::string(20, '\0');
  for (size_t step = 1; step < 70; ++step) {
    for (const size_t read_size : {7, 200'000})
      ASSERT_TRUE(Gunzip(bytes, step, read_size) == "one\n" + long_text + "two\n") << step;
  }
}

TEST(GzipReader, BgzfNeedsItsEndOfFileBlock) {
  const std::string block = MakeGzipMember("one\n", "BC");
  for (const size_t step : {1, 3, 1000}) {
    EXPECT_EQ(Gunzip(block + MakeGzipMember("", "BC"), step), "one\n");
    EXPECT_THROW(Gunzip(block, step), CorruptArchive);
  }
}

TEST(GzipReader, DetectsEveryTruncation) {
  const std::string first = MakeGzipMember("one\n");
  const std::string bytes = first + MakeGzipMember("two, two, two\n");
  for (size_t size = 0; size < bytes.size(); ++size) {
    if (size == first.size()) continue;
    for (const size_t step : {1, 1000})
      ASSERT_THROW(Gunzip(bytes.substr(0, size), step), CorruptArchive) << size;
  }
}

TEST(GzipReader, NoFlippedBitGivesOtherText) {
  const std::string text = "one, two, one, two, three\n";
  const std::string bytes = MakeGzipMember(text);
  size_t detected_count = 0;
  for (size_t bit = 0; bit < 8 * bytes.size(); ++bit) {
    std::string corrupt = bytes;
    corrupt[bit / 8] ^= 1 << bit % 8;
    try {
      ASSERT_EQ(Gunzip(corrupt, 1000), text) << "bit " << bit;
    } catch (const CorruptArchive&) {
      ++detected_count;
    }
  }
  EXPECT_GE(detected_count, 8 * bytes.size() - 16);  // A few bits are only padding.
}

TEST(ReadAhead, GivesAllBytesBeforeTheErrorThatFollowsThem) {
  struct FailingSource final : Source {
    explicit FailingSource(std::string_view bytes) : remaining(bytes) {}
    size_t Read(std::span<char> buffer) override {
      const size_t count = remaining.Read(buffer);
      if (count == 0) throw std::runtime_error("broken");
      return count;
    }
    MemorySource remaining;
  };
  std::string bytes;
  for (int number = 0; bytes.size() < 4 * kMiB; ++number) bytes += std::to_string(number);
  for (const size_t size : {size_t{0}, kMiB, 3 * kMiB, 3 * kMiB + 5}) {
    const std::string_view expected = std::string_view(bytes).substr(0, size);
    std::string text;
    AppendAllBytes(*NewReadAheadSource(std::make_unique<MemorySource>(expected)), 65'536, text);
    EXPECT_TRUE(text == expected);

    text.clear();
    const std::unique_ptr<Source> source =
        NewReadAheadSource(std::make_unique<FailingSource>(expected));
    EXPECT_EQ(test::CatchErrorMessage([&] { AppendAllBytes(*source, 100'000, text); }), "broken");
    EXPECT_TRUE(text == expected);
  }
}

}  // namespace
}  // namespace faro
