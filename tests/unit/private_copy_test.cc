#include "common/base/private_copy.h"

#include <gtest/gtest.h>

#include "common/base/scratch_directory.h"

namespace faro {
namespace {

TEST(PrivateCopy, IsReusedOnlyIfIdleAndUnchanged) {
  const ScratchDirectory directory(testing::TempDir(), "faro-test-");
  int create_count = 0;
  const auto take_copy = [&](const std::string& name) {
    const fs::path path = directory.path() / name;
    return PrivateCopy(directory.path() / "pool", path, [&] {
      ++create_count;
      MakeDirectory(path);
      File::Create(path / "data").Write("original");
    });
  };
  take_copy("a");
  {
    const PrivateCopy reused = take_copy("b");
    EXPECT_EQ(create_count, 1);
    const PrivateCopy concurrent = take_copy("c");
    EXPECT_EQ(create_count, 2);
    File::OpenToWrite(directory.path() / "b/data", 0).Write("overwritten");
    fs::remove(directory.path() / "c/data");
  }
  const PrivateCopy fresh = take_copy("d");
  EXPECT_EQ(create_count, 3);
  EXPECT_EQ(File::Open(directory.path() / "d/data").ReadToEnd(), "original");
}

}  // namespace
}  // namespace faro
