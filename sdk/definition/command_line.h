#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "proto/task.pb.h"

namespace faro::internal {

// A job's own arguments. Options are declared one by one as the job reads their values, so usage
// errors are recorded, and reported only after all options are declared.
class CommandLine {
 public:
  explicit CommandLine(const std::vector<std::string>& arguments);

  // Returns the value of each `--name VALUE` or `--name=VALUE`, or "" for a flag. An option with an
  // empty `help` is omitted from --help.
  std::vector<std::string_view> FindValues(std::string_view name, std::string_view help,
                                           bool takes_value);
  bool IsDeclared(std::string_view name) const { return names_.contains(name); }
  std::vector<std::string> TakeUnusedArguments();
  void Reject(std::string_view name, std::string_view cause);
  void Reject(std::string_view usage_error);
  void RejectUnknownOption(std::string argument, std::vector<std::string> known_options);

  // Fills in the arguments, paths and help of `description`. Throws kUsage for the first usage
  // error.
  void Describe(const pb::Describe& request, pb::JobDescription& description) const;
  bool help_requested() const { return help_requested_; }

 private:
  struct Argument {
    std::string text;
    bool used = false;
  };

  std::vector<Argument> arguments_;          // The arguments before any "--".
  std::vector<std::string> paths_;           // The arguments after "--".
  std::map<std::string, std::string> help_;  // The help line of each option.
  std::set<std::string, std::less<>> names_;
  std::string usage_error_;
  std::string unknown_option_;
  std::vector<std::string> other_options_;  // The options of a job that parses its own arguments.
  bool help_requested_ = false;
};

}  // namespace faro::internal
