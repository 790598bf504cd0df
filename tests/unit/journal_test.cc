#include "coordinator/jobs/journal.h"

#include <absl/cleanup/cleanup.h>
#include <gmock/gmock.h>
#include <sqlite3.h>

#include "common/base/machine.h"
#include "common/base/scratch_directory.h"
#include "coordinator/jobs/journal_writer.h"
#include "tests/support/errors.h"

namespace faro::coordinator {
namespace {

class JournalTest : public testing::Test {
 protected:
  Journal& Reopen() { return journal_.emplace(directory_.path() / "journal.sqlite"); }

  void AddJob(const std::string& id) {
    status_.set_id(id);
    pb::JobPlan plan;
    plan.set_output("/out/" + id);
    journal_->AddJob(status_, plan);
  }

  void AddTaskRecord(uint32_t stage, uint32_t index, uint64_t attempt) {
    pb::TaskRecord task_record;
    task_record.set_stage(stage);
    task_record.set_index(index);
    task_record.set_attempt(attempt);
    journal_->AddTaskRecord(status_.id(), task_record);
  }

  const ScratchDirectory directory_{GetDefaultScratchDirectory(), "faro-test-"};
  std::optional<Journal> journal_;
  pb::JobStatus status_;
};

TEST_F(JournalTest, EachCoordinatorHasAnEpochOfItsOwn) {
  EXPECT_EQ(Reopen().AllocateEpoch(), 0);
  EXPECT_EQ(Reopen().AllocateEpoch(), 1);
}

TEST_F(JournalTest, NeedsNoTemporaryFile) {
  static sqlite3_vfs* const kDefaultVfs = sqlite3_vfs_find(nullptr);
  sqlite3_vfs vfs = *kDefaultVfs;
  vfs.zName = "no-temporary-files";
  vfs.xOpen = [](sqlite3_vfs*, const char* name, sqlite3_file* file, int flags, int* out_flags) {
    if (name != nullptr) return kDefaultVfs->xOpen(kDefaultVfs, name, file, flags, out_flags);
    file->pMethods = nullptr;
    return SQLITE_CANTOPEN;
  };
  sqlite3_vfs_register(&vfs, /*makeDflt=*/1);
  const absl::Cleanup restore = [&] {
    journal_.reset();
    sqlite3_vfs_unregister(&vfs);
    sqlite3_vfs_register(kDefaultVfs, /*makeDflt=*/1);
  };

  Reopen();
  AddJob("a");
  pb::JobDetail detail;
  detail.add_attempts()->set_cause(std::string(1 << 20, 'x'));
  journal_->SaveDetail("a", detail);
  journal_->EndJob(status_, detail, /*compact=*/true);
  EXPECT_EQ(Reopen().ReadDetail("a").attempts(0).cause().size(), 1 << 20);
}

TEST_F(JournalTest, RetainsTheLatestValidRecordOfEachTask) {
  Reopen();
  AddJob("a");
  AddTaskRecord(0, 0, 1);
  AddTaskRecord(1, 0, 2);
  AddTaskRecord(0, 0, 3);
  journal_->RemoveTaskRecords("a", 1);

  const std::vector<Journal::StoredJob> jobs = Reopen().Load();
  ASSERT_EQ(jobs.size(), 1);
  EXPECT_EQ(jobs[0].plan->output(), "/out/a");
  ASSERT_EQ(jobs[0].task_records.size(), 1);
  EXPECT_EQ(jobs[0].task_records[0].attempt(), 3);
}

TEST_F(JournalTest, ACompactedJobKeepsItsEndAndLogsUntilItIsRemoved) {
  Reopen();
  AddJob("a");
  AddTaskRecord(0, 0, 1);
  journal_->AddUpload("a", {"part", "id"});
  for (const uint64_t attempt : {1, 2, 3}) {
    pb::AttemptRecord log;
    log.set_attempt(attempt);
    log.set_error(attempt == 2 ? "" : "failed");
    journal_->AddAttempt("a", log);
  }
  status_.set_state(pb::JobStatus::FAILED);
  journal_->EndJob(status_, {}, true);

  const Journal::StoredJob job = Reopen().Load().at(0);
  EXPECT_EQ(job.status.state(), pb::JobStatus::FAILED);
  EXPECT_TRUE(!job.plan && job.task_records.empty() && journal_->ListUploads("a").empty());
  EXPECT_EQ(journal_->ListAttempts("a", 0, false, 2).back().attempt(), 2);
  EXPECT_EQ(journal_->ListAttempts("a", 1, true, 9).front().attempt(), 3);

  journal_->RemoveJob("a");
  EXPECT_TRUE(Reopen().Load().empty() && journal_->ListAttempts("a", 0, false, 9).empty());
}

TEST_F(JournalTest, AFailedChangeIsRolledBack) {
  Reopen();
  AddJob("a");
  EXPECT_THAT(test::CatchErrorMessage([&] { AddJob("a"); }),
              testing::HasSubstr("cannot use its state"));
  AddJob("b");
  EXPECT_EQ(Reopen().Load().size(), 2);
}

TEST_F(JournalTest, ReservedSpaceIsExhaustedAndRestored) {
  Reopen();
  AddJob("a");
  int steps = 0;
  while (journal_->ReleaseReservedSpace()) ++steps;
  EXPECT_EQ(steps, 16);
  AddJob("b");
  EXPECT_TRUE(journal_->ReleaseReservedSpace());
}

TEST(JournalWriter, QueuesWorkBehindASlowChangeWithoutWaiting) {
  JournalWriter journal_writer("");
  std::promise<void> disk;
  std::vector<int> order;
  journal_writer.Enqueue([done = disk.get_future()](Journal&) { done.wait(); });
  for (int i = 0; i < 3; ++i) journal_writer.Enqueue([&order, i](Journal&) { order.push_back(i); });
  EXPECT_TRUE(order.empty());
  disk.set_value();
  EXPECT_THAT(journal_writer.Call([&](Journal&) { return order; }), testing::ElementsAre(0, 1, 2));
}

}  // namespace
}  // namespace faro::coordinator
