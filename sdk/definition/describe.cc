#include <fmt/core.h>

#include <set>

#include "sdk/definition/job_definition.h"

namespace faro::internal {
namespace {

void AddSteps(const JobDefinition& job, pb::JobDescription& description) {
  std::set<std::string> inputs;
  for (const Step& step : job.steps) {
    const bool is_map = step.kind == Step::Kind::kMap;
    if (is_map && !inputs.insert(step.input).second) {
      throw BadInput(fmt::format(
          "the step {} maps an input that another maps; several steps can read one map's records",
          QuoteText(step.name)));
    }
    const TaskRetryOptions& retries = is_map ? job.options.map_retries : job.options.reduce_retries;
    pb::Step& entry = *description.add_steps();
    entry.set_name(step.name);
    entry.set_kind(static_cast<pb::Step::Kind>(step.kind));
    entry.set_input(step.input);
    entry.mutable_sources()->Assign(step.sources.begin(), step.sources.end());
    entry.set_max_attempts(retries.max_attempts);
    entry.set_no_speculation(!retries.allows_speculation);
    entry.set_last_step(step.last_step);
    entry.set_rounds(step.rounds);
    entry.set_checkpoint_every(step.checkpoint_every);
    entry.set_has_condition(static_cast<bool>(step.until));
    entry.set_requires_condition(step.requires_condition);
  }
  description.set_has_totals(!job.totals.empty());
}

void AddStages(const JobDefinition& job, pb::JobDescription& description) {
  const auto add_stage = [&](const char* name, pb::Stage::Kind kind, bool only_for_ranges = false) {
    pb::Stage& stage = *description.add_stages();
    stage.set_name(name);
    stage.set_kind(kind);
    stage.set_only_for_ranges(only_for_ranges);
    const bool reduces = kind == pb::Stage::REDUCE || kind == pb::Stage::REDUCE_AND_MAP;
    const TaskRetryOptions& retries =
        reduces ? job.options.reduce_retries : job.options.map_retries;
    stage.set_max_attempts(retries.max_attempts);
    stage.set_no_speculation(!retries.allows_speculation);
    stage.set_gathers_reports(kind == pb::Stage::REDUCE && job.before_reduce);
  };
  if (job.prescan || job.shuffle.ranges != RawShuffle::Ranges::kNone) {
    add_stage("survey", pb::Stage::SURVEY, !job.prescan);
    add_stage("plan", pb::Stage::PLAN, !job.prescan);
  }
  if (!job.steps.empty()) {
    add_stage("steps", pb::Stage::STEPS);
    AddSteps(job, description);
  } else if (job.generate) {
    add_stage("generate", pb::Stage::GENERATE);
  } else {
    add_stage("map", job.reduce ? pb::Stage::MAP : pb::Stage::MAP_ONLY);
  }
  for (const MiddleStage& stage : job.middle_stages)
    add_stage(stage.name.c_str(), pb::Stage::REDUCE_AND_MAP);
  if (job.reduce) add_stage("reduce", pb::Stage::REDUCE);
  if (job.finish) add_stage("finish", pb::Stage::FINISH);
}

void AddHadoopRules(const HadoopRules& rules, pb::HadoopRules& message) {
  message.set_subdirectories(static_cast<pb::HadoopRules::Subdirectories>(rules.subdirectories));
  message.set_min_split(rules.min_split);
  message.set_maps(rules.maps);
  message.set_block_size(rules.block_size);
  message.set_lines_per_split(rules.lines_per_split);
  message.set_omit_success_marker(!rules.success_marker);
}

void AddOptions(const JobOptions& options, pb::JobDescription& description) {
  description.set_default_reducers(options.default_reducers);
  description.set_required_reducers(options.required_reducers);
  description.set_form(static_cast<pb::JobDescription::Form>(options.form));
  description.set_is_filter(options.is_filter);
  description.set_side_output(options.side_output);
  description.set_reads_partition_directories(options.reads_partition_directories);
  description.set_output(options.output);
  description.set_name(options.name);
  description.set_example(options.example);
  description.set_task_timeout_ms(options.task_timeout_ms);
  description.mutable_options_help()->append(options.usage);
  for (const std::string& input : options.inputs) description.add_paths(input);
  for (const std::string& note : options.notes) description.add_notes(note);
  if (options.hadoop) AddHadoopRules(*options.hadoop, *description.mutable_hadoop());
}

}  // namespace

pb::JobDescription BuildJobDescription(const JobDefinition& job, const pb::Describe& request) {
  pb::JobDescription description;
  job.command_line.Describe(request, description);
  AddOptions(job.options, description);
  if (job.command_line.help_requested()) return description;
  if (!job.declaration_error.empty()) throw BadInput(job.declaration_error);
  if (job.maps.empty() && !job.generate)
    throw BadInput("the job has no map function; call Map or Generate before Run");
  if (job.generate && (!job.maps.empty() || job.reduce))
    throw BadInput("Generate cannot be combined with Map or Reduce");
  if (!job.reduce && (job.shuffle.combine_values || job.shuffle.combine ||
                      job.shuffle.ranges != RawShuffle::Ranges::kNone)) {
    throw BadInput("Combine and PartitionByRange require a Reduce function");
  }
  if (job.shuffle.ranges != RawShuffle::Ranges::kNone &&
      (job.shuffle.compare || job.shuffle.same_group)) {
    throw BadInput("PartitionByRange cannot be combined with SortWith or GroupWith");
  }
  for (const auto& check : job.checks) {
    if (const std::string_view error = check(); !error.empty()) throw BadInput(std::string(error));
  }
  for (const auto& [input, map] : job.maps) description.add_input_names(input);
  for (const auto& [name, path] : job.side_files) {
    pb::SideFile& file = *description.add_side_files();
    file.set_name(name);
    file.set_path(path);
  }
  AddStages(job, description);
  return description;
}

}  // namespace faro::internal
