#include <gmock/gmock.h>

#include "common/base/machine.h"
#include "common/base/scratch_directory.h"
#include "common/output/destination.h"
#include "common/output/local_committer.h"
#include "common/output/part_joiner.h"
#include "common/output/result_files.h"
#include "common/output/staging.h"
#include "tests/support/errors.h"

namespace faro {
namespace {

using test::CatchErrorMessage;
using testing::ElementsAre;
using testing::HasSubstr;

class LocalCommitterTest : public testing::Test {
 protected:
  void PlanAndPrepare(const std::string& id, pb::JobDescription::Form form, bool overwrite = false,
                      const std::string& side_output = "") {
    plan_.Clear();
    committed_tasks_.clear();
    pb::JobSpec& spec = *plan_.mutable_spec();
    spec.set_id(id);
    spec.set_working_directory(directory_.path());
    spec.set_output("out");
    spec.set_overwrite(overwrite);
    spec.mutable_description()->set_form(form);
    spec.mutable_description()->set_side_output(side_output);
    committer_.PlanOutput(plan_, "", {});
    committer_.Prepare(plan_, {});
  }

  pb::TaskRecord RunAttempt(const std::string& name, const std::string& bytes) {
    pb::StorageRequest::Write write;
    write.set_name(name);
    write.set_data(bytes);
    committer_.Write(plan_, ++attempt_count_, write);
    pb::TaskRecord record;
    record.set_attempt(attempt_count_);
    pb::OutputFile& file = *record.mutable_result()->add_files();
    file.set_name(name);
    file.set_size(bytes.size());
    return record;
  }
  void CommitAttempt(const std::string& name, const std::string& bytes) {
    committed_tasks_.push_back(RunAttempt(name, bytes));
  }

  void Publish() { committer_.Publish(plan_, committed_tasks_); }
  fs::path GetPath(const std::string& name) const { return directory_.path() / name; }
  std::string ReadFile(const std::string& name) const {
    return File::Open(GetPath(name)).ReadToEnd();
  }

  const ScratchDirectory directory_{GetDefaultScratchDirectory(), "faro-test-"};
  const LocalCommitter committer_{};
  pb::JobPlan plan_;
  Committer::CommittedTasks committed_tasks_;
  uint64_t attempt_count_ = 0;
};

TEST_F(LocalCommitterTest, PublishesOnlyCommittedAttempts) {
  PlanAndPrepare("a", pb::JobDescription::DIRECTORY);
  RunAttempt("part-r-00001", "uncommitted");
  CommitAttempt("part-r-00000", "committed");
  CommitAttempt("extra.txt", "more");
  Publish();
  committer_.CleanUpJob(plan_, {}, {});
  EXPECT_THAT(ListDirectory(directory_.path()), ElementsAre("out"));
  EXPECT_THAT(ListResultFiles(GetPath("out")), ElementsAre("extra.txt", "part-r-00000"));
  EXPECT_EQ(ReadFile("out/_SUCCESS"), "");
}

TEST_F(LocalCommitterTest, JoinsPartsAndSideFilesInOrder) {
  PlanAndPrepare("a", pb::JobDescription::FILE, false, "bad");
  for (const std::string number : {"0", "1", "2"}) {
    CommitAttempt("part-r-0000" + number, "p" + number);
    CommitAttempt(std::string(kSideFilePrefix) + number, "s" + number);
  }
  Publish();
  EXPECT_EQ(ReadFile("out"), "p0p1p2");
  EXPECT_EQ(ReadFile("bad"), "s0s1s2");
}

TEST_F(LocalCommitterTest, PublishesPartsThatWereJoinedEarly) {
  PlanAndPrepare("a", pb::JobDescription::FILE, false, "bad");
  committed_tasks_.emplace_back();  // A reducer that wrote no file.
  CommitAttempt("part-r-00001", "one,");
  CommitAttempt("_side-0-2", "aside");
  CommitAttempt("part-r-00003", "three,");
  PartJoiner joiner(plan_);
  for (const uint32_t index : {3, 1, 0, 2}) {
    committed_tasks_[index].set_index(index);
    joiner.Add(committed_tasks_[index]);
  }
  CommitAttempt("part-m-00000", "footer");
  joiner.Finish(committed_tasks_);
  EXPECT_THAT(ListDirectory(GetAttemptPath(plan_, committed_tasks_[3].attempt())), ElementsAre());
  Publish();
  EXPECT_EQ(ReadFile("out"), "one,three,footer");
  EXPECT_EQ(ReadFile("bad"), "aside");
}

TEST_F(LocalCommitterTest, JoiningEarlyRejectsAPartOfAnotherSize) {
  PlanAndPrepare("a", pb::JobDescription::FILE);
  CommitAttempt("part-r-00000", "zero");
  CommitAttempt("part-r-00001", "one");
  committed_tasks_[1].set_index(1);
  committed_tasks_[1].mutable_result()->mutable_files(0)->set_size(4);
  PartJoiner joiner(plan_);
  for (const pb::TaskRecord& task_record : committed_tasks_) joiner.Add(task_record);
  EXPECT_THAT(CatchErrorMessage([&] { joiner.Finish(committed_tasks_); }),
              HasSubstr("is not the size"));
}

TEST_F(LocalCommitterTest, PublishingAgainChangesNothing) {
  File::Create(GetPath("out")).Write("old");
  PlanAndPrepare("a", pb::JobDescription::FILE, true);
  CommitAttempt("part-r-00000", "new");
  Publish();
  Publish();
  EXPECT_EQ(ReadFile("out"), "new");

  RenamePath(GetPath("out"), GetPath("moved"));
  Publish();
  EXPECT_FALSE(PathExists(GetPath("out")));
}

TEST_F(LocalCommitterTest, RejectsAWrongSizeOrADuplicateName) {
  PlanAndPrepare("a", pb::JobDescription::DIRECTORY);
  CommitAttempt("part-r-00000", "whole");
  fs::resize_file(fs::path(committer_.GetAttemptDirectory(plan_, attempt_count_)) / "part-r-00000",
                  2);
  EXPECT_THAT(CatchErrorMessage([&] { Publish(); }), HasSubstr("not the size that its task wrote"));
  CommitAttempt("part-r-00000", "again");
  EXPECT_THAT(CatchErrorMessage([&] { Publish(); }), HasSubstr("two files named part-r-00000"));
  EXPECT_FALSE(PathExists(GetPath("out")));
}

TEST_F(LocalCommitterTest, ResumingRemovesUncommittedAttempts) {
  PlanAndPrepare("a", pb::JobDescription::DIRECTORY);
  RunAttempt("part-r-00000", "uncommitted");
  CommitAttempt("part-r-00000", "committed");
  committer_.Prepare(plan_, committed_tasks_);
  EXPECT_THAT(ListDirectory(plan_.staging()), ElementsAre("attempt-2"));
}

TEST(ResultFiles, PartsAreKnownByTheirWholeNames) {
  for (const char* name :
       {"part-00000", "part-r-00012.gz", "part-m-100000", "part-r-00000.jsonl.zst"})
    EXPECT_TRUE(IsPartName(name)) << name;
  for (const char* name : {"part-1", "part-00001.notes.txt", "part-x-00000", "part-00000x"})
    EXPECT_FALSE(IsPartName(name)) << name;
}

TEST(Destination, OutputsOverlapIfOneContainsTheOther) {
  const auto outputs_overlap = [](const char* output, const char* other_side_output) {
    pb::JobPlan one;
    pb::JobPlan other;
    one.set_output(output);
    other.set_output("/elsewhere");
    other.set_side_output(other_side_output);
    return HaveOverlappingOutputs(one, other);
  };
  EXPECT_TRUE(outputs_overlap("/a/out", "/a/out"));
  EXPECT_TRUE(outputs_overlap("/a/out", "/a/out/bad"));
  EXPECT_FALSE(outputs_overlap("/a/out", "/a/out2"));
  EXPECT_FALSE(outputs_overlap("/a/out", ""));
}

}  // namespace
}  // namespace faro
