#include "common/fs/line_reader.h"

#include <gtest/gtest.h>

#include "tests/support/errors.h"
#include "tests/support/memory_file.h"
#include "tests/support/random.h"

namespace faro {
namespace {

using namespace std::string_view_literals;
using test::CatchErrorMessage;
using test::MemoryFile;

TEST(LineReader, EverySplitSizeGivesEachLineOnce) {
  for (uint64_t seed = 0; seed < 300; ++seed) {
    test::Random random(seed);
    const std::string text =
        (random.SampleOneIn(4) ? "\xef\xbb\xbf" : "") + random.GenerateText("abcdef\0\r\n\n"sv, 40);
    const LineOptions options{100, random.GenerateBelow(3), random.GenerateInRange(1, 50)};
    for (uint64_t size = 1; size <= text.size(); ++size) {
      ASSERT_EQ(MemoryFile(text).ReadLines(size, options),
                test::ComputeReferenceLines(text, options.skip_lines))
          << "seed " << seed << ", splits of " << size;
    }
  }
}

TEST(LineReader, LinesMaySpanScansReadsAndSplits) {
  for (uint64_t seed = 0; seed < 30; ++seed) {
    test::Random random(seed);
    std::string text;
    while (text.size() < 100'000) {
      text.append(random.GenerateBelow(random.SampleOneIn(50) ? 30'000 : 9), 'x');
      text += random.Pick({"\n", "\r\n", "\r"});
    }
    const LineOptions options{30'000, 0, random.GenerateInRange(1000, 40'000)};
    ASSERT_EQ(MemoryFile(text).ReadLines(random.GenerateInRange(3000, 200'000), options),
              test::ComputeReferenceLines(text))
        << "seed " << seed;
  }
}

TEST(LineReader, RejectsARecordOverTheLimitAtEverySplitSize) {
  for (const std::string terminator : {"", "\n", "\r\nmore"}) {
    for (uint64_t size = 1; size < 20; ++size) {
      MemoryFile file("1234\r\n\r12345" + terminator);
      EXPECT_EQ(CatchErrorMessage([&] { file.ReadLines(size, {.max_record = 4}); }),
                "in:3: the record at byte 7 is longer than 4 B; raise --max-record to read it: "
                "\"12345\"");
    }
  }
}

}  // namespace
}  // namespace faro
