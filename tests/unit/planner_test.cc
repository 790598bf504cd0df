#include "common/plan/planner.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "common/base/bytes.h"
#include "common/base/machine.h"
#include "common/fs/local_file_system.h"
#include "common/output/local_committer.h"
#include "common/plan/lower.h"
#include "common/plan/splits.h"
#include "common/plan/task_builder.h"
#include "tests/support/errors.h"

namespace faro {
namespace {

using test::CatchErrorMessage;
using testing::HasSubstr;

// A file system that lists `files`, which need not exist.
struct ListedFiles : LocalFileSystem {
  std::vector<InputFile> List(const std::string& /*pattern*/, const ListRules& /*rules*/) override {
    return files;
  }
  std::vector<InputFile> files;
};

class PlannerTest : public testing::Test {
 protected:
  PlannerTest() {
    spec_.set_id("job");
    spec_.set_output("-");
    spec_.add_inputs()->set_pattern("in");
    SetStages({pb::Stage::MAP, pb::Stage::REDUCE});
  }

  void SetStages(std::initializer_list<pb::Stage::Kind> kinds) {
    job_.clear_stages();
    for (const pb::Stage::Kind kind : kinds) job_.add_stages()->set_kind(kind);
  }

  pb::JobPlan BuildPlan(std::initializer_list<std::pair<const char*, uint64_t>> sizes) {
    ListedFiles listed;
    for (const auto& [name, size] : sizes) listed.files.push_back({name, name, size});
    const LocalCommitter committer{};
    return PlanJob(spec_, {.capacity = {.slots = 4, .memory_per_slot = kGiB},
                           .files = listed,
                           .committer = committer,
                           .spool = GetDefaultScratchDirectory(),
                           .may_join_parts_early = is_local_run_});
  }

  bool is_local_run_ = false;
  pb::JobSpec spec_;
  pb::JobDescription& job_ = *spec_.mutable_description();
};

// Formats each split as its number, followed by FILE:OFFSET+LENGTH for each range.
std::string FormatSplits(const pb::JobPlan& plan) {
  std::string text;
  for (const pb::Split& split : plan.splits()) {
    text += fmt::format("#{}", split.number());
    for (const auto& range : split.ranges())
      text += fmt::format(" {}:{}+{}", range.file(), range.offset(), range.length());
    text += "; ";
  }
  return text;
}

std::string FormatEdges(const StageGraph& graph) {
  constexpr std::array kNames = {"shuffle", "checkpoint", "gather", "broadcast"};
  std::string text;
  for (const Edge& edge : graph.edges)
    text += fmt::format("{} {} {}; ", edge.from, kNames.at(static_cast<int>(edge.kind)), edge.to);
  return text;
}

TEST_F(PlannerTest, SplitsLargeFilesAndCombinesSmallOnes) {
  spec_.set_split_size(10);
  EXPECT_EQ(FormatSplits(BuildPlan({{"a", 3}, {"b", 0}, {"c", 14}, {"d.gz", 25}, {"e", 1}})),
            "#0 0:0+3 1:0+0 2:0+7; #1 2:7+7; #2 3:0+25; #3 4:0+1; ");
}

TEST_F(PlannerTest, RejectsTooManySplits) {
  spec_.set_split_size(1);
  EXPECT_THAT(CatchErrorMessage([&] { BuildPlan({{"a", kMaxSplits + 1}}); }),
              HasSubstr("raise --split-size"));
}

TEST_F(PlannerTest, DefaultsFillTheSlots) {
  const pb::JobPlan plan = BuildPlan({{"a", 3 * kGiB}});
  EXPECT_EQ(plan.spec().memory(), 512 * kMiB);
  EXPECT_EQ(plan.splits_size(), 8);
  EXPECT_EQ(plan.spec().reducers(), 4);
  EXPECT_EQ(BuildPlan({{"a", 100}}).spec().reducers(), 1);
}

TEST_F(PlannerTest, OnlyAOneFileResultOfALocalRunHasSmallParts) {
  spec_.set_output(GetDefaultScratchDirectory() / "faro-planned-only");
  is_local_run_ = true;
  EXPECT_EQ(BuildPlan({{"a", kGiB}}).spec().reducers(), 4);
  job_.set_form(pb::JobDescription::FILE);
  EXPECT_EQ(BuildPlan({{"a", 100}}).spec().reducers(), 1);
  EXPECT_EQ(BuildPlan({{"a", kGiB}}).spec().reducers(), 32);
  EXPECT_EQ(BuildPlan({{"a", 100 * kGiB}}).spec().reducers(), 128);
  EXPECT_EQ(BuildPlan({{"a", 1024 * kGiB}}).spec().reducers(), 256);
  is_local_run_ = false;
  EXPECT_EQ(BuildPlan({{"a", kGiB}}).spec().reducers(), 4);
}

TEST_F(PlannerTest, ReducerCountPrecedenceIsRequiredThenUserThenDefault) {
  job_.set_default_reducers(2);
  EXPECT_EQ(BuildPlan({{"a", 1}}).spec().reducers(), 2);
  spec_.set_reducers(3);
  EXPECT_EQ(BuildPlan({{"a", 1}}).spec().reducers(), 3);
  job_.set_required_reducers(5);
  EXPECT_EQ(BuildPlan({{"a", 1}}).spec().reducers(), 5);
}

TEST_F(PlannerTest, HadoopNumbersSplitsBySizeAndNeverSpansFiles) {
  job_.mutable_hadoop()->set_block_size(100);
  job_.mutable_hadoop()->set_omit_success_marker(true);
  const pb::JobPlan plan = BuildPlan({{"a", 5}, {"b", 205}});
  EXPECT_EQ(FormatSplits(plan), "#2 0:0+6; #1 1:0+101; #0 1:101+105; ");
  EXPECT_TRUE(plan.omits_success_marker());
}

TEST_F(PlannerTest, APlanOfFormat1GetsTheSplitsThatItHad) {
  spec_.set_split_size(10);
  pb::JobPlan plan = BuildPlan({{"a.GZ", 15}, {"b.xz", 15}});
  EXPECT_EQ(FormatSplits(plan), "#0 0:0+15; #1 1:0+15; ");
  plan.clear_splits();
  plan.clear_input_bytes();
  UpgradePlan(plan);
  EXPECT_EQ(FormatSplits(plan), "#0 0:0+15; #1 1:0+10; #2 1:10+5; ");
  EXPECT_EQ(plan.input_bytes(), 30);
}

TEST_F(PlannerTest, LowersASortToItsGraph) {
  SetStages(
      {pb::Stage::SURVEY, pb::Stage::PLAN, pb::Stage::MAP, pb::Stage::REDUCE, pb::Stage::FINISH});
  EXPECT_EQ(FormatEdges(LowerPlan(BuildPlan({{"a", 1}}))),
            "0 gather 1; 1 broadcast 2; 2 shuffle 3; 1 broadcast 3; 1 broadcast 4; 2 gather 4; "
            "3 gather 4; ");
}

TEST_F(PlannerTest, RejectsInvalidStageSequences) {
  for (const auto& kinds : {std::initializer_list<pb::Stage::Kind>{},
                            {pb::Stage::MAP},
                            {pb::Stage::MAP_ONLY, pb::Stage::REDUCE},
                            {pb::Stage::SURVEY, pb::Stage::MAP_ONLY},
                            {static_cast<pb::Stage::Kind>(99)}}) {
    SetStages(kinds);
    EXPECT_THAT(CatchErrorMessage([&] { BuildPlan({{"a", 1}}); }),
                HasSubstr("does not support the job's sequence of stages"));
  }
}

TEST_F(PlannerTest, ATaskGetsOnlyItsOwnRangeMetadata) {
  SetStages({pb::Stage::SURVEY, pb::Stage::PLAN, pb::Stage::MAP_ONLY});
  spec_.set_split_size(2);
  const pb::JobPlan plan = BuildPlan({{"a", 1}, {"b", 2}, {"c", 1}});
  pb::TaskRecord planned;
  planned.set_stage(1);
  for (const char* range_metadata : {"a", "b0", "b1", "c"})
    planned.mutable_result()->add_range_metadata_list(range_metadata);
  Results results;
  results.Add(planned);

  const pb::Task task = BuildTask(plan, LowerPlan(plan), {2, 1}, results);
  ASSERT_EQ(task.file_ranges_size(), 2);
  EXPECT_EQ(task.file_ranges(0).range_metadata() + task.file_ranges(1).range_metadata(), "b1c");
}

TEST_F(PlannerTest, RecordsMustAddUpInEveryShuffle) {
  SetStages({pb::Stage::MAP, pb::Stage::REDUCE_AND_MAP, pb::Stage::REDUCE});
  const StageGraph graph = LowerPlan(BuildPlan({{"a", 1}}));
  Results results;
  const auto commit_task = [&](StageId stage, uint64_t shuffled, uint64_t reshuffled) {
    pb::TaskRecord record;
    record.set_stage(stage);
    record.mutable_result()->set_shuffled_records(shuffled);
    record.mutable_result()->set_reshuffled_records(reshuffled);
    results.Add(record);
  };
  commit_task(0, 9, 0);
  commit_task(1, 9, 4);
  commit_task(2, 3, 0);
  EXPECT_THAT(CatchErrorMessage([&] { results.Reconcile(graph); }),
              HasSubstr("given 4 records but delivered 3"));
  commit_task(2, 4, 0);
  EXPECT_TRUE(results.Reconcile(graph).empty());
}

}  // namespace
}  // namespace faro
