// Implements the declarations that a job makes before it calls Run.

#include <fmt/format.h>

#include <algorithm>

#include "common/base/text.h"
#include "common/fs/compress.h"
#include "common/ipc/message_socket.h"
#include "faro/raw_job.h"
#include "sdk/definition/job_definition.h"

namespace faro {
namespace {

std::vector<std::string_view> FindOption(internal::JobDefinition& job, std::string_view name,
                                         std::string_view help, bool takes_value) {
  if (!job.command_line.IsDeclared(name))
    internal::CheckNotInTask(job, fmt::format("the option --{}", name));
  return job.command_line.FindValues(name, help, takes_value);
}

}  // namespace

void internal::CheckNotInTask(const JobDefinition& job, std::string_view declaration) {
  if (job.task != nullptr)
    throw BadInput(fmt::format("the job must declare {} before it calls Run", declaration));
}

JobBase::JobBase(int argc, char** argv, JobOptions options)
    : JobBase(std::vector<std::string>(argv + std::min(argc, 1), argv + argc), std::move(options)) {
}

JobBase::JobBase(const std::vector<std::string>& arguments, JobOptions options)
    : definition_(new internal::JobDefinition{internal::CommandLine(arguments), std::move(options),
                                              std::getenv(kTaskVariable) != nullptr}) {}

JobBase::~JobBase() = default;

std::string_view JobBase::Choice(std::string_view name,
                                 std::initializer_list<std::string_view> allowed_values,
                                 std::string_view help) {
  const std::string choices = fmt::format("{}", fmt::join(allowed_values, ", "));
  const std::string full_help =
      fmt::format("{} (one of: {}; default {})", help, choices, *allowed_values.begin());
  const auto explicit_value = FindParam(name, full_help, true, false);
  if (explicit_value && !std::ranges::contains(allowed_values, *explicit_value)) {
    RejectParam(name, fmt::format("{} is not one of: {}", QuoteText(*explicit_value), choices));
  }
  return explicit_value.value_or(*allowed_values.begin());
}

std::string JobBase::AppendDefaultToHelp(std::string_view help, std::string_view default_value) {
  const bool mentions_default = help.contains("default");
  if (help.empty() || default_value.empty() || mentions_default) return std::string(help);
  return fmt::format("{} (default {})", help,
                     default_value == "\t" ? "a tab" : EscapeToSingleLine(default_value));
}

Counter JobBase::Counter(std::string_view name) {
  return faro::Counter(&definition_->counters[std::string(name)]);
}

std::optional<std::string_view> JobBase::FindParam(std::string_view name, std::string_view help,
                                                   bool takes_value, bool required) {
  const std::string full_help = fmt::format("{}{}", help, required ? " (required)" : "");
  const auto values = FindOption(*definition_, name, help.empty() ? "" : full_help, takes_value);
  if (required && values.empty()) RejectParam(name, fmt::format("is required ({})", help));
  return values.empty() ? std::nullopt : std::optional(values.back());
}

void JobBase::RejectParam(std::string_view name, std::string_view cause) {
  definition_->command_line.Reject(name, cause);
}

std::vector<std::string> JobBase::Params(std::string_view name, std::string_view help) {
  const std::vector<std::string_view> values = FindOption(*definition_, name, help, true);
  return {values.begin(), values.end()};
}

std::optional<uint32_t> JobBase::reducers() { return OptionalParam<uint32_t>("reducers", ""); }

std::optional<std::string> JobBase::output() { return OptionalParam<std::string>("output", ""); }

void JobBase::ReadCommonParams() {
  JobOptions& options = definition_->options;
  std::ignore = std::pair(reducers(), output());  // The client passes them to every job.
  if (options.form == JobOptions::Form::kDirectory && !options.hadoop) {
    options.separator = Param("separator", options.separator, "Text between the output's columns");
  }
  const std::string default_compression = options.compression;
  options.compression =
      Param("compress", default_compression, "Compress the output: gz, zst or bz2");
  if (!options.compression.empty() && !CanCompress(options.compression)) {
    RejectParam("compress", QuoteText(options.compression) + " is not gz, zst or bz2");
  }
  if (options.form == JobOptions::Form::kFile && !default_compression.empty() &&
      default_compression != options.compression) {
    RejectParam("compress", "the output's name says " + default_compression);
  }
  definition_->skip_lines =
      Param<uint64_t>("skip-lines", 0, "Lines to skip at the start of each file");
}

std::vector<std::string> JobBase::TakeArguments() {
  ReadCommonParams();
  return definition_->command_line.TakeUnusedArguments();
}

void JobBase::RejectArguments(std::string_view cause) { definition_->command_line.Reject(cause); }

void JobBase::RejectOption(std::string argument, std::vector<std::string> known_options) {
  definition_->command_line.RejectUnknownOption(std::move(argument), std::move(known_options));
}

std::string JobBase::SideFile(const std::string& path, std::string name) {
  if (name.empty()) name = fs::path(path.substr(0, path.find_last_not_of('/') + 1)).filename();
  const auto [entry, is_new] = definition_->side_files.emplace(name, path);
  if (is_new) internal::CheckNotInTask(*definition_, "the side file " + path);
  if (fs::path(entry->second).lexically_normal() != fs::path(path).lexically_normal()) {
    RejectArguments(
        fmt::format("{} and {} would both be shipped as {}", entry->second, path, name));
  }
  return definition_->is_task ? name : path;
}

JobOptions& JobBase::options() { return definition_->options; }

Task& JobBase::task() {
  if (definition_->task == nullptr)
    throw std::logic_error("task() was called while no task is running");
  return *definition_->task;
}

void RawJob::MapFileRanges(std::string_view input,
                           std::function<void(FileRanges&, RawEmitter&)> map) {
  definition().maps[std::string(input)] = std::move(map);
}

void RawJob::Generate(std::function<void(Output&)> generate) {
  definition().generate = std::move(generate);
}

void RawJob::Prescan(std::function<std::string(const FileRange&)> scan,
                     std::function<std::string(std::span<std::string>)> plan) {
  definition().prescan = std::move(scan);
  definition().plan = std::move(plan);
}

void RawJob::Finish(std::function<void(std::span<const std::string>)> finish) {
  FinishAll([finish = std::move(finish)](std::span<const std::string> map_reports,
                                         std::span<const std::string> /*reduce_reports*/) {
    finish(map_reports);
  });
}

void RawJob::FinishAll(
    std::function<void(std::span<const std::string>, std::span<const std::string>)> finish) {
  definition().finish = std::move(finish);
}

void RawJob::BeforeReduce(std::function<void(std::span<const std::string>)> prepare) {
  definition().before_reduce = std::move(prepare);
}

void RawJob::ReserveMemory(std::function<uint64_t()> get_reserved_bytes) {
  definition().get_reserved_memory = std::move(get_reserved_bytes);
}

void RawJob::ReducePartition(std::function<void(RawGroups&, Output&)> reduce) {
  definition().reduce = std::move(reduce);
}

void RawJob::ReduceAndMap(std::string name, std::function<void(RawGroups&, RawEmitter&)> reduce,
                          RawShuffle shuffle) {
  definition().middle_stages.push_back({std::move(name), std::move(reduce), std::move(shuffle)});
}

RawShuffle& RawJob::shuffle() { return definition().shuffle; }

void RawJob::AddCheck(std::function<std::string_view()> check) {
  definition().checks.push_back(std::move(check));
}

}  // namespace faro
