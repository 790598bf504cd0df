#include "jobs/streaming/task_environment.h"

#include <fmt/format.h>

#include <csignal>
#include <cstdlib>

#include "common/base/bytes.h"
#include "common/base/directory.h"
#include "jobs/streaming/archive.h"

namespace faro::streaming {
namespace {

bool HasScheme(std::string_view path) {
  const size_t colon = path.find("://");
  return colon != std::string_view::npos && colon < path.find('/');
}

std::string ToUri(std::string_view path) {
  return HasScheme(path) ? std::string(path) : "file:" + std::string(path);
}

// Hadoop's ids are decimal. The client logs the same number.
uint64_t ParseJobNumber(const std::string& id) {
  return std::strtoull(id.c_str() + (id.find('-') + 1), nullptr, 16);
}

}  // namespace

TaskEnvironment::TaskEnvironment(Settings& settings, const FileRange* split)
    : settings_(settings),
      task_(settings.job.task().info()),
      output_directory_(fs::path(task_.scratch) / "task-output") {
  // SIGPIPE is ignored because a command may close its stdin. SIGTERM is ignored so that, when the
  // attempt is stopped, this process outlives the command's cleanup: the process group is killed
  // once this process exits.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGTERM, SIG_IGN);
  MakeDirectory(output_directory_);
  ExtractArchives();
  SetVariables(split);
}

ProcessOptions TaskEnvironment::BuildProcessOptions(const Step& step) const {
  // The shell is used only to search PATH and to run a script without a #! line. With -p, bash
  // reads no startup file, and unlike dash it exports variables with any name.
  ProcessOptions options{.arguments = {"/bin/bash", "-pc", R"(exec "$0" "$@")"},
                         .creates_process_group = false};
  std::error_code ignored;
  const std::string& program = step.argv.front();
  options.arguments.push_back(fs::is_regular_file(program, ignored) ? fs::absolute(program).native()
                                                                    : program);
  options.arguments.insert(options.arguments.end(), step.argv.begin() + 1, step.argv.end());
  // Linux rejects a variable of 128 KiB. Such a variable is omitted, because a truncated value
  // would look complete.
  constexpr size_t kMaxVariableSize = 128 * kKiB - 2;
  for (const auto& [name, value] : variables_) {
    if (name.size() + value.size() <= kMaxVariableSize) options.environment[name] = value;
  }
  for (const auto& [name, value] : step.variables) options.environment[name] = value;
  options.environment["TMPDIR"] = variables_.at("TMPDIR");
  return options;
}

void TaskEnvironment::PublishFiles() const {
  for (const std::string& name : ListDirectory(output_directory_))
    settings_.job.task().Publish(output_directory_ / name);
}

void TaskEnvironment::ExtractArchives() {
  for (const Arguments::Archive& archive : settings_.arguments.archives) {
    const fs::path directory = fs::absolute(archive.directory);
    archives_.emplace_back(task_.job_scratch / fs::path(archive.path).filename(), directory,
                           [&] { ExtractArchive(archive.path, archive.original_path, directory); });
  }
}

void TaskEnvironment::SetVariables(const FileRange* split) {
  const Properties& properties = settings_.arguments.properties;
  variables_ = properties.ToEnvironment();
  const auto set_variables = [&](std::initializer_list<const char*> names, const auto& value) {
    for (const char* name : names) variables_[name] = fmt::to_string(value);
  };
  const std::string job = fmt::format("{}_0001", ParseJobNumber(task_.job));
  const std::string task =
      fmt::format("{}_{}_{:06}", job, split != nullptr ? 'm' : 'r', task_.part);
  set_variables({"mapreduce_job_id", "mapred_job_id"}, "job_" + job);
  set_variables({"mapreduce_task_id", "mapred_tip_id"}, "task_" + task);
  set_variables({"mapreduce_task_attempt_id", "mapred_task_id"},
                fmt::format("attempt_{}_{}", task, task_.previous_attempt_count));
  set_variables({"mapreduce_task_partition", "mapred_task_partition"}, task_.part);
  set_variables({"mapreduce_task_ismap", "mapred_task_is_map"}, split != nullptr);
  set_variables({"mapreduce_task_output_dir", "mapred_work_output_dir"},
                ToUri(output_directory_.native()));
  set_variables({"mapreduce_job_name"}, properties.GetString("mapreduce.job.name", "streaming"));
  set_variables({"mapreduce_job_maps"}, task_.maps);
  set_variables({"mapreduce_job_reduces"}, settings_.job.options().required_reducers);
  set_variables({"mapreduce_output_fileoutputformat_outputdir"}, ToUri(task_.output));
  std::vector<std::string> inputs;
  for (const std::string& input : settings_.job.options().inputs) {
    inputs.push_back(
        input.find(":/") != std::string::npos
            ? input
            : ToUri((fs::path(task_.client_directory) / input).lexically_normal().native()));
  }
  set_variables({"mapreduce_input_fileinputformat_inputdir"},
                fmt::format("{}", fmt::join(inputs, ",")));
  set_variables({"HADOOP_ROOT_LOGGER"}, "");
  if (split != nullptr) {
    // Hadoop's splits start and end one byte earlier than Faro's file ranges.
    const uint64_t start = std::max<uint64_t>(split->begin, 1) - 1;
    set_variables({"mapreduce_map_input_file", "map_input_file"}, ToUri(split->path));
    set_variables({"mapreduce_map_input_start", "map_input_start"}, start);
    set_variables({"mapreduce_map_input_length", "map_input_length"},
                  std::min(split->end - 1, split->file_size) - start);
  }
  variables_["TMPDIR"] = fs::temp_directory_path();  // The worker has created it.
}

}  // namespace faro::streaming
