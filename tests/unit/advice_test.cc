#include "coordinator/jobs/advice.h"

#include <gmock/gmock.h>

#include "common/status/status_format.h"

namespace faro::coordinator {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

struct AdviceTest : testing::Test {
  void AddCounter(const std::string& name, int64_t value) {
    pb::Counter& counter = *job.add_counters();
    counter.set_name(name);
    counter.set_value(value);
  }

  void SetShuffleStatistics(int64_t records, int64_t groups, uint64_t largest,
                            std::initializer_list<uint64_t> parts) {
    AddCounter("reduce_input_records", records);
    AddCounter("reduce_input_groups", groups);
    job.mutable_reduces()->set_total(parts.size());
    detail.mutable_partition_bytes()->Assign(parts.begin(), parts.end());
    detail.mutable_largest_group()->set_name("hot");
    detail.mutable_largest_group()->set_records(largest);
  }

  pb::AttemptStatus& AddCommittedAttempt(uint32_t task, const std::string& worker,
                                         int64_t milliseconds, uint64_t bytes) {
    pb::AttemptStatus& attempt = *detail.add_attempts();
    attempt.set_task(task);
    attempt.set_worker(worker);
    attempt.set_outcome(pb::AttemptStatus::WON);
    attempt.set_ended_unix_ms(milliseconds);
    attempt.mutable_progress()->set_bytes(bytes);
    return attempt;
  }

  std::vector<std::string> GetAdvice() const { return GenerateAdvice(plan, job, detail); }

  pb::JobPlan plan;
  pb::JobStatus job;
  pb::JobDetail detail;
};

TEST_F(AdviceTest, HotKeyExplainsItsUnevenPart) {
  SetShuffleStatistics(100'000, 500, 60'000, {70, 10, 10, 10});
  EXPECT_THAT(GetAdvice(), ElementsAre(HasSubstr(R"("hot" has 60.0% of the records (60,000))")));
}

TEST_F(AdviceTest, APartMayBeAsLargeAsAllThatASlotReduces) {
  SetShuffleStatistics(100'000, 500, 15'000, {30, 10, 10, 10, 10, 10, 10, 10});
  EXPECT_THAT(GetAdvice(), ElementsAre(HasSubstr("hot key")));
  plan.set_parts_per_slot(4);
  EXPECT_THAT(GetAdvice(), IsEmpty());
}

TEST_F(AdviceTest, AnArchiveInOrderExplainsItsUnevenPart) {
  SetShuffleStatistics(100'000, 0, 0, {1, 99});
  plan.set_samples_only_start(true);
  EXPECT_THAT(GetAdvice(), ElementsAre(HasSubstr("start of a lone compressed file")));
}

TEST_F(AdviceTest, FewEqualGroupsAreNotHot) {
  SetShuffleStatistics(100'000, 2, 50'000, {50, 50});
  EXPECT_THAT(GetAdvice(), IsEmpty());
}

TEST_F(AdviceTest, TinyJobGetsNoAdvice) {
  SetShuffleStatistics(11, 3, 9, {100, 0});
  EXPECT_THAT(GetAdvice(), IsEmpty());
}

TEST_F(AdviceTest, UnevenPartsWithoutAHotKey) {
  SetShuffleStatistics(100'000, 5000, 40, {0, 800, 0, 0});
  EXPECT_THAT(GetAdvice(), ElementsAre(HasSubstr("number 1 got 800 B, 4.0 times the mean")));
}

TEST_F(AdviceTest, LargerTaskDoesNotMakeItsWorkerSlow) {
  for (const int task : {0, 1}) AddCommittedAttempt(task, "a", 1000, 100);
  for (const int task : {2, 3}) AddCommittedAttempt(task, "b", 9000, 900);
  EXPECT_THAT(GetAdvice(), IsEmpty());
}

TEST_F(AdviceTest, OneSlowTaskIsNotAttributedToItsWorker) {
  for (const int task : {0, 1}) AddCommittedAttempt(task, "a", 1000, 100);
  AddCommittedAttempt(2, "b", 1000, 100);
  AddCommittedAttempt(3, "b", 60'000, 100);
  EXPECT_THAT(GetAdvice(), IsEmpty());
}

TEST_F(AdviceTest, EquallySlowSpeculativeAttemptsDoNotMarkAWorkerSlow) {
  for (const int task : {0, 1}) AddCommittedAttempt(task, "a", 1000, 100);
  for (const int task : {2, 3, 4}) {
    AddCommittedAttempt(task, "b", 60'000, 100);
    pb::AttemptStatus& speculative = AddCommittedAttempt(task, "a", 50'000, 0);
    speculative.set_is_speculative(true);
    speculative.set_outcome(pb::AttemptStatus::UNNEEDED);
  }
  AddCommittedAttempt(5, "b", 70'000, 0).set_outcome(pb::AttemptStatus::UNNEEDED);
  AddCommittedAttempt(5, "a", 59'000, 100).set_is_speculative(true);
  EXPECT_THAT(GetAdvice(), IsEmpty());
}

TEST_F(AdviceTest, DetectSlowWorker) {
  for (const int task : {0, 1}) AddCommittedAttempt(task, "a", 1000, 100);
  for (const int task : {2, 3}) AddCommittedAttempt(task, "b", 9000, 100);
  (*detail.mutable_hosts())["b"] = "big2";
  EXPECT_THAT(GetAdvice(), ElementsAre(HasSubstr("b on big2 was slow: its tasks took 9.00 s")));
}

TEST_F(AdviceTest, HotKeyIsNotAttributedToItsWorker) {
  job.add_stages()->set_kind(pb::Stage::REDUCE);
  SetShuffleStatistics(100'000, 2, 79'000, {79, 21});
  for (const int task : {0, 1}) AddCommittedAttempt(task, "a", 20'000, 79);
  for (const int task : {2, 3}) AddCommittedAttempt(task, "b", 100, 21);
  EXPECT_THAT(GetAdvice(), ElementsAre(HasSubstr("hot key")));
}

TEST_F(AdviceTest, FasterSpeculativeAttemptMarksAWorkerSlow) {
  AddCommittedAttempt(0, "b", 20'000, 0).set_outcome(pb::AttemptStatus::UNNEEDED);
  AddCommittedAttempt(0, "a", 1000, 100).set_is_speculative(true);
  EXPECT_THAT(GetAdvice(),
              ElementsAre(HasSubstr("took 20 s, where the others would have taken 1.00")));
}

TEST(StatusFormat, FormatsCountsAndDurations) {
  EXPECT_EQ(FormatCount(999), "999");
  EXPECT_EQ(FormatCount(-123'456), "-123,456");
  EXPECT_EQ(FormatCount(1'234'567), "1,234,567");
  EXPECT_EQ(FormatTime(250), "0.25 s");
  EXPECT_EQ(FormatTime(59'700), "1 min 0 s");
  EXPECT_EQ(FormatTime(3'900'000), "1 h 5 min");
}

}  // namespace
}  // namespace faro::coordinator
