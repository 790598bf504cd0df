#include <gtest/gtest.h>

#include "common/base/error.h"
#include "common/base/scratch_directory.h"
#include "engine/map_output_file.h"
#include "engine/run_writer.h"
#include "tests/support/runs.h"

namespace faro {
namespace {

// A map output with one partition, in several blocks. The parameter is whether they are compressed.
class RunFile : public testing::TestWithParam<bool> {
 protected:
  RunFile() {
    RunWriter writer(path_, config_);
    for (int i = 0; i < 20; ++i) {
      records_.emplace_back(std::to_string(i), std::string(i == 7 ? 200 : i % 4, 'v'));
      writer.Add(records_.back().first, records_.back().second);
    }
    extent_ = writer.EndRun();
    writer.Finish(EncodeMapOutputIndex({{extent_}}, 1));
    bytes_ = File::Open(path_).ReadToEnd();
  }

  void ReplaceFile(const std::string& bytes) {
    fs::remove(path_);
    File::Create(path_).Write(bytes);
  }
  test::Records ReadThroughIndex() {
    return test::ReadRun({path_, ReadMapOutputIndex(File::Open(path_), 0).at(0)});
  }

  engine::Config config_{.memory = {.block_size = 64}, .compresses_runs = GetParam()};
  ScratchDirectory directory_{testing::TempDir(), "faro-test-"};
  fs::path path_ = directory_.path() / "run";
  test::Records records_;
  RunExtent extent_;
  std::string bytes_;
};

TEST_P(RunFile, ReadsBackWhatWasWritten) { EXPECT_EQ(ReadThroughIndex(), records_); }

TEST_P(RunFile, StoresRawRecordsUnlessCompressed) {
  EXPECT_EQ(bytes_.find(std::string(200, 'v')) == std::string::npos, GetParam());
}

TEST_P(RunFile, HugeRecordsMayBeAtAnyPositionInARun) {
  const std::string huge(2 * kMiB, 'x');
  const test::Records records = {{"a" + huge, ""}, {"b", "1"}, {"c", huge}, {"d" + huge, huge}};
  const fs::path path = directory_.path() / "huge";
  RunWriter writer(path, config_);
  std::vector<RunExtent> runs;
  for (int run = 0; run < 2; ++run) {
    for (const auto& [key, value] : records) writer.Add(key, value);
    runs.push_back(writer.EndRun());
  }
  writer.Finish("");
  for (const RunExtent& run : runs) EXPECT_TRUE(test::ReadRun({path, run}) == records);
}

TEST_P(RunFile, DetectsEveryFlippedBit) {
  for (size_t bit = 0; bit < 8 * bytes_.size(); ++bit) {
    std::string corrupt = bytes_;
    corrupt[bit / 8] ^= 1 << bit % 8;
    ReplaceFile(corrupt);
    if (bit / 8 < extent_.length) {
      ASSERT_THROW(ReadThroughIndex(), CorruptRun) << "bit " << bit;
    } else {
      ASSERT_THROW(ReadThroughIndex(), Error) << "bit " << bit;
    }
  }
}

TEST_P(RunFile, DetectsEveryTruncation) {
  for (size_t size = 0; size < extent_.length; ++size) {
    ReplaceFile(bytes_.substr(0, size));
    ASSERT_THROW(test::ReadRun({path_, extent_}), CorruptRun) << size;
    RunExtent shorter = extent_;
    shorter.length = size;
    ASSERT_THROW(test::ReadRun({path_, shorter}), CorruptRun) << size;
  }
}

INSTANTIATE_TEST_SUITE_P(PlainAndCompressed, RunFile, testing::Bool());

}  // namespace
}  // namespace faro
