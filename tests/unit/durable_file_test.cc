#include "common/base/durable_file.h"

#include <gtest/gtest.h>

#include "common/base/bytes.h"
#include "common/base/error.h"
#include "common/base/machine.h"
#include "common/base/scratch_directory.h"
#include "tests/support/errors.h"
#include "tests/support/random.h"

namespace faro {
namespace {

TEST(DurableFile, ContainsWrittenAndCopiedBytesAtAnyOffset) {
  const ScratchDirectory directory(GetDefaultScratchDirectory(), "faro-test-");
  test::Random random(1);
  std::string source;
  while (source.size() < 5 * kMiB) source += std::to_string(random.GenerateBits());
  for (int round = 0; round < 12; ++round) {
    const auto pick_bytes = [&] {
      return source.substr(0, random.Pick({size_t{0}, size_t{1}, 2 * kMiB, 4 * kMiB + 77}));
    };
    const ScopedPath path(directory.path() / "file");
    const ScopedPath other(directory.path() / "other");
    const std::array<std::string, 4> parts = {pick_bytes(), pick_bytes(), pick_bytes(),
                                              pick_bytes()};
    File::Create(path.path()).Write(parts[0]);
    File::Create(other.path()).Write(parts[2]);
    DurableFile file(File::OpenToWrite(path.path(), parts[0].size()), parts[0].size());
    file.Write(parts[1]);
    file.AppendFile(other.path());
    file.Write(parts[3]);
    file.Finish();
    ASSERT_TRUE(File::Open(path.path()).ReadToEnd() == parts[0] + parts[1] + parts[2] + parts[3])
        << "round " << round;
  }
}

// At an unaligned file offset, a disk's file system accepts O_DIRECT and then rejects the write.
TEST(DurableFile, UsesThePageCacheIfADirectWriteIsRejected) {
  const ScratchDirectory directory(GetDefaultScratchDirectory(), "faro-test-");
  const fs::path path = directory.path() / "file";
  const std::string bytes(5 * kMiB, 'x');
  DurableFile file(File::OpenToWrite(path, 1));
  file.Write(bytes);
  file.Finish();
  EXPECT_TRUE(File::Open(path).ReadToEnd() == '\0' + bytes);
}

TEST(DurableFile, ReportsAFailedBackgroundWrite) {
  DurableFile file(File::OpenToWrite("/dev/full", 0));
  file.Write(std::string(2 * kMiB, 'x'));
  EXPECT_TRUE(test::Contains(test::CatchErrorMessage([&] { file.Finish(); }), "No space left"));
}

// /dev/null accepts every write, and fails every sync.
TEST(DurableFile, ReportsAFailedBackgroundSync) {
  DurableFile file(File::OpenToWrite("/dev/null", 0));
  const std::string bytes(kMiB, 'x');
  const auto write_until_error = [&] {
    for (int i = 0; i < 100'000'000; ++i) file.Write(bytes);
  };
  EXPECT_THROW(write_until_error(), Error);
}

}  // namespace
}  // namespace faro
