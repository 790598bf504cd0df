#include "jobs/sort/options.h"

#include <algorithm>
#include <utility>

namespace faro::sort {

Options::Options(table::Command& command) : input(command.AddInput("")) {
  JobBase& job = command.job();
  for (table::KeySpec& key :
       table::ReadColumns(job, "key", "COLUMN[:TYPE][:desc][:empty-first]; repeat it")) {
    keys.push_back(input.Add(table::Use::Role::kKey, std::move(key)));
  }
  if (keys.empty()) job.RejectParam("key", "is required: name a column to sort on");
  input.AddThoseOfOptions();
  ReadGrouping(job);
  ReadOutput(command);
  input.AddShown(table::ReadColumnList(job), table::Input::Rest::kBytesIfSameFormat);
}

void Options::ReadGrouping(JobBase& job) {
  const auto group_by =
      job.OptionalParam<size_t>("group-by", "How many of the keys make a group (default 1)");
  group_keys = group_by.value_or(1);
  if (group_keys > keys.size()) job.RejectParam("group-by", "is more than the number of keys");
  group_keys = std::min(group_keys, keys.size());
  top = job.OptionalParam<uint64_t>("top", "Keep only this many records of each group");
  if (top == 0) job.RejectParam("top", "must be at least 1");
  if (top && !group_by && keys.size() == 1 && input.uses()[keys.front()].spec.descending) {
    job.RejectParam("top",
                    "is ambiguous with one descending key; pass --group-by 0 for the first records "
                    "of all, or --group-by 1 for the first of each value");
  }
  unique = job.Param("unique", false, "Keep only the first record of each key");
  later_tie_first =
      job.Choice("ties", {"first", "last"}, "Which of equal records comes first") == "last";
}

void Options::ReadOutput(table::Command& command) {
  JobBase& job = command.job();
  has_parts = command.ReadParts();
  file_per_group =
      job.Param("file-per-group", false, "Write a directory with a file for each group");
  check = job.Param("check", false, "Only verify the order");

  if (file_per_group && (has_parts || group_keys == 0)) {
    job.RejectParam("file-per-group", "excludes --parts and --group-by 0");
  }
  if (file_per_group && command.output_options().is_printed()) {
    job.RejectParam("file-per-group", "needs --output FOLDER");
  }
  if (check && (job.output() || top || has_parts || file_per_group)) {
    job.RejectParam(
        "check", "writes nothing, and so excludes --output, --top, --parts and --file-per-group");
  }
  if (unique && !top && !has_parts && !file_per_group) group_keys = keys.size();

  if (file_per_group) command.SetFiles(table::ResultWriter::Files::kChosen);
  if (check) job.options().form = JobOptions::Form::kNothing;
}

}  // namespace faro::sort
