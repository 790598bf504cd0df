#include "sdk/definition/command_line.h"

#include <algorithm>
#include <utility>

#include "common/base/error.h"
#include "common/base/text.h"

namespace faro::internal {

CommandLine::CommandLine(const std::vector<std::string>& arguments) {
  bool only_paths = false;
  for (const std::string_view argument : arguments) {
    if (only_paths) {
      paths_.emplace_back(argument);
    } else if (argument == "--") {
      only_paths = true;
    } else if (argument == "--help") {
      help_requested_ = true;
    } else {
      arguments_.push_back({std::string(argument)});
    }
  }
}

std::vector<std::string_view> CommandLine::FindValues(std::string_view name, std::string_view help,
                                                      bool takes_value) {
  const std::string option = fmt::format("--{}", name);
  names_.emplace(name);
  if (!help.empty()) {
    help_.try_emplace(option,
                      fmt::format("  {:<28}{}\n", takes_value ? option + " VALUE" : option, help));
  }

  std::vector<std::string_view> values;
  for (auto argument = arguments_.begin(); argument != arguments_.end(); ++argument) {
    if (argument->text.starts_with(option + "=")) {
      argument->used = true;
      values.push_back(std::string_view(argument->text).substr(option.size() + 1));
      if (!takes_value) Reject(name, "takes no value");
    } else if (argument->text == option) {
      argument->used = true;
      if (!takes_value) {
        values.emplace_back();
      } else if (argument + 1 == arguments_.end()) {
        Reject(name, "needs a value");
      } else {
        (++argument)->used = true;
        values.push_back(argument->text);
      }
    }
  }
  return values;
}

void CommandLine::Reject(std::string_view name, std::string_view cause) {
  Reject(fmt::format("--{}: {}", name, cause));
}

void CommandLine::Reject(std::string_view usage_error) {
  if (usage_error_.empty()) usage_error_ = usage_error;
}

void CommandLine::RejectUnknownOption(std::string argument,
                                      std::vector<std::string> known_options) {
  unknown_option_ = std::move(argument);
  other_options_ = std::move(known_options);
}

std::vector<std::string> CommandLine::TakeUnusedArguments() {
  std::vector<std::string> unused_arguments;
  for (Argument& argument : arguments_) {
    if (!std::exchange(argument.used, true)) unused_arguments.push_back(argument.text);
  }
  return unused_arguments;
}

void CommandLine::Describe(const pb::Describe& request, pb::JobDescription& description) const {
  std::vector<std::string> known_options(request.client_options().begin(),
                                         request.client_options().end());
  for (const auto& [option, line] : help_) {
    description.mutable_options_help()->append(line);
    if (std::ranges::contains(known_options, option) && option != "--output" &&
        option != "--reducers") {
      throw Error(ErrorKind::kUsage,
                  "the job declares the option {}, which is faro's own; rename the job's option",
                  option);
    }
    known_options.push_back(option);
  }
  if (help_requested_) return;
  if (!unknown_option_.empty()) {
    known_options.insert(known_options.begin(), other_options_.begin(), other_options_.end());
    throw Error(ErrorKind::kUsage, "unknown option {}{}; see --help", QuoteText(unknown_option_),
                FormatSuggestion(unknown_option_, known_options));
  }
  for (const Argument& argument : arguments_) {
    if (argument.used) {
      description.add_arguments(argument.text);
    } else if (argument.text.starts_with('-') && argument.text != "-") {
      throw Error(ErrorKind::kUsage, "unknown option {}{}; this job's own options are:\n{}",
                  QuoteText(argument.text),
                  FormatSuggestion(argument.text.substr(0, argument.text.find('=')), known_options),
                  description.options_help());
    } else {
      description.add_paths(argument.text);
    }
  }
  for (const std::string& path : paths_) description.add_paths(path);
  if (!usage_error_.empty()) throw Error(ErrorKind::kUsage, "{}", usage_error_);
}

}  // namespace faro::internal
