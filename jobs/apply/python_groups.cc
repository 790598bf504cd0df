#include "jobs/apply/python_groups.h"

#include <fmt/core.h>

#include "common/base/error.h"
#include "common/base/text.h"
#include "jobs/apply/batch.h"
#include "jobs/apply/pickle_reader.h"
#include "jobs/apply/python_process.h"

namespace faro::apply {
namespace {

constexpr uint64_t kMaxLogged = 10;
constexpr size_t kLongestNote = 300;

// Answers Python's messages.
class FunctionRun {
 public:
  FunctionRun(JobBase& job, const Options& options, const Layout& layout, Partition& partition,
              Results& results)
      : job_(job),
        options_(options),
        layout_(layout),
        partition_(partition),
        results_(results),
        batch_(job.task(), options, layout, partition),
        undecided_(4 * kMiB, fs::path(job.task().info().scratch) / "group-results") {}

  Report Run() {
    const std::string_view first = batch_.ReadGroups();
    if (first.empty()) return {};
    ShowProgressAt(0);
    python_.emplace(job_.task(), options_, layout_.shown);
    python_->OnTick([this] { ShowProgress(); });
    python_->Send(first);
    try {
      while (Answer(python_->Receive())) ShowProgress();
    } catch (const PythonProcess::Lost& lost) {
      throw Error(lost.may_be_chance ? ErrorKind::kInternal : ErrorKind::kBadInput,
                  "Python {}, in {}{}", lost.cause, Whereabouts(), lost.stack);
    }
    python_->Finish();
    const bool has_only_empty_frames = results_.width() == 0 && !empty_frame_columns_.empty();
    if (has_only_empty_frames) results_.SetColumns(empty_frame_columns_);
    return {.has_only_empty_frames = has_only_empty_frames, .failures = failures_};
  }

 private:
  // Returns false once all groups are done.
  bool Answer(PythonProcess::Message message) {
    using enum PythonProcess::Message::Kind;
    switch (message.kind) {
      case kNextBatch: {
        const std::string_view groups = batch_.ReadGroups();
        if (!groups.empty()) python_->Send(groups);
        return !groups.empty();
      }
      case kMoreRows:
        python_->Send(batch_.ReadMoreRows());
        return true;
      case kColumns:
        results_.SetColumns(ReadNames(message.body));
        return true;
      case kEmptyFrameColumns:
        empty_frame_columns_ = ReadNames(message.body);
        return true;
      case kPartialValues:
        AddPartial(message.body);
        return true;
      case kFinalValues:
        AddFinal(message.body);
        return true;
      case kException:
        SetGroupAside(message.body);
        python_->Send("");
        return true;
      case kMistake:
        throw BadInput(fmt::format("{}, in {}", message.body, Whereabouts()));
      case kBadValue:
        throw BadInput(std::string(message.body));
      default:
        throw Error(ErrorKind::kInternal, "Python sent a message that Faro cannot read");
    }
  }

  void ShowProgress() {
    const uint32_t group = python_->position().group;
    if (group >= batch_.groups()) return;
    ShowProgressAt(batch_.group(group).offset);
    partition_.ShowGroup(batch_.group(group).key);
  }

  static std::vector<std::string> ReadNames(std::string_view pickle) {
    std::vector<std::string> names;
    PickleReader reader(pickle);
    for (table::Value name; reader.Next(name);) names.emplace_back(name.text);
    return names;
  }

  void AddValues(std::string_view pickle) {
    PickleReader reader(pickle);
    for (table::Value value; reader.Next(value);) results_.Add(value);
  }

  // A group that may yet be set aside must leave no results.
  void AddPartial(std::string_view pickle) {
    if (options_.sets_groups_aside()) {
      undecided_.Add(pickle);
    } else {
      AddValues(pickle);
    }
  }

  void AddFinal(std::string_view pickle) {
    undecided_.ForEach([this](std::string_view earlier) { AddValues(earlier); });
    undecided_.Clear();
    AddValues(pickle);
  }

  void SetGroupAside(std::string_view traceback) {
    if (!options_.sets_groups_aside()) throw BadInput(ExplainException(traceback));
    const uint32_t group = python_->position().group;
    if (failures_.groups < kMaxLogged) {
      fmt::print(stderr, "set aside: the group {}\n{}\n",
                 layout_.NameGroup(batch_.group(group).key), traceback);
    }
    if (failures_.groups++ == 0) {
      failures_.first =
          fmt::format("{}, with {}", Whereabouts(),
                      TruncateText(traceback.substr(traceback.rfind('\n') + 1), kLongestNote));
    }
    undecided_.Clear();
    const uint64_t rows = batch_.SetAside(group, job_.task().side_output());
    table::CountSetAside(job_, rows);
    rows_set_aside_ += rows;
    if (rows_set_aside_ > options_.input.options().max_rejects) {
      throw BadInput("more rows would be set aside than --max-rejects allows: " +
                     ExplainException(traceback));
    }
  }

  std::string ExplainException(std::string_view traceback) {
    return fmt::format("{} raised an exception in {}\n{}", options_.function->name, Whereabouts(),
                       traceback);
  }

  std::string Whereabouts() {
    PythonProcess::Position at = python_->position();
    if (at.group >= batch_.groups()) at = {};  // It ended while it took the next batch.
    return fmt::format("the group {}, {} {}", layout_.NameGroup(batch_.group(at.group).key),
                       at.rows_taken > 0 ? "after the row at" : "which has a row at",
                       partition_.PlaceOf(batch_.OriginOf(at.group, at.rows_taken)));
  }

  JobBase& job_;
  const Options& options_;
  const Layout& layout_;
  Partition& partition_;
  Results& results_;
  Batch batch_;
  table::HeldRows undecided_;
  std::optional<PythonProcess> python_;
  std::vector<std::string> empty_frame_columns_;
  Failures failures_;
  uint64_t rows_set_aside_ = 0;
};

}  // namespace

Report RunFunction(JobBase& job, const Options& options, const Layout& layout, Partition& partition,
                   Results& results) {
  return FunctionRun(job, options, layout, partition, results).Run();
}

}  // namespace faro::apply
