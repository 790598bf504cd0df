#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "faro/task.h"
#include "table/io/input_options.h"
#include "table/io/input_plan.h"
#include "table/io/output_options.h"
#include "table/io/uses.h"

namespace faro::table {

// One table that a command reads: files of one format, whichever their names turn out to say.
class Input {
 public:
  // What the command needs of the columns that it has not named.
  enum class Rest {
    kNothing,
    kNames,  // To choose from with AddAt.
    kValues,
    kBytesIfSameFormat,  // Or else their values.
  };

  struct Where {
    Condition condition;
    Slot slot;
  };

  // Both options must outlast it. `name` is that of the job's input.
  Input(std::string name, const InputOptions& options, const OutputOptions& output);

  // Lets --NAME-format overrule --format.
  void ReadOwnFormat(JobBase& job);

  // Before the job runs, the command says what it uses.
  Slot Add(Use::Role role, KeySpec spec);
  void AddCondition(Condition condition);
  void AddTimeFormat(const InputOptions::TimeFormatOf& format);
  // The columns of --type, --time-format-of and --where.
  void AddThoseOfOptions();
  // Those of --columns, or if there are none all, in the form that `rest` says.
  void AddShown(const std::vector<KeySpec>& listed, Rest rest);
  bool has_typed_output() const;

  // Its prescan, for file ranges of any task. Throws BadInput.
  std::string Prescan(const Task& task, const FileRange& file_range);
  void Plan(std::span<std::string> range_metadata_list);

  // In each later task. With `keeps_stored`, values that are only shown need not be decoded.
  void SetPlan(InputPlan plan, bool keeps_stored);
  // From then on more uses may be added, of one of all the columns or of the path `inner`
  // inside it, such as ".a.b".
  Slot AddAt(size_t place, Use use, const std::string& inner = "");
  void AddConditionAt(size_t place, Condition condition, const std::string& inner = "");
  // Adds a column to an input that has no records, and returns its index among all the columns.
  size_t AddNullColumn(std::string name);

  const std::string& name() const { return name_; }
  const InputOptions& options() const { return options_; }
  const InputPlan& plan() const { return plan_; }
  std::span<const Use> uses() const { return uses_; }
  std::span<const Where> conditions() const { return conditions_; }
  Fields fields() const;
  // Whether its records go to the output as they are.
  bool is_verbatim() const;

  std::unique_ptr<RowReader> NewReader();
  // Samples have no plan, and a reader that lasts from one to the next.
  RowReader& ReaderOfSample(const FileRange& file_range);
  Fields FieldsOfSample(const FileRange& file_range, const Schema& schema) const;

 private:
  // All that goes with one kind of files. Its parts refer to each other, so it stays in place.
  struct Source {
    std::unique_ptr<Format> format;
    Projection prescanned;
    Projection sampled;
    std::unique_ptr<Prescanner> prescanner;
    const Task* prescanner_task = nullptr;
    uint32_t prescanner_index = 0;
    std::unique_ptr<RowReader> sample_reader;
  };

  FileKind KindOf(const FileRange& file_range) const;
  Source& SourceFor(const FileKind& files);
  void CheckHeaderIsKnown() const;
  // Throws BadInput if the value of a condition is the name of a column of the file.
  void CheckConditionValues(const Format& format, const FileRange& file_range) const;
  bool MayBeVerbatim(const FileKind& files) const;
  Projection Select(Projection::RemainingColumns rest) const;

  std::string name_;
  const InputOptions& options_;
  const OutputOptions& output_;
  std::optional<FormatKind> format_;
  TableFormat csv_;
  std::vector<Use> uses_;
  std::vector<Where> conditions_;
  Rest rest_ = Rest::kNothing;
  std::map<FileKind, Source> sources_;

  InputPlan plan_;
  bool keeps_stored_ = false;
  size_t late_uses_ = 0;  // Those at the end, which the prescan did not know.
  size_t late_conditions_ = 0;
  Projection selection_;
  const TablePlan no_plan_;
};

}  // namespace faro::table
