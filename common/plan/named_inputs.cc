#include "common/plan/named_inputs.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/fs/table_formats.h"

namespace faro {
namespace {

// Listing accepts a single named file of a Delta Lake, Hudi or Iceberg table. Several are usually
// a glob that the shell has expanded, so they are checked as a glob's matches are.
void CheckShellExpandedPaths(const pb::JobDescription& job) {
  if (job.paths_size() <= job.input_names_size()) return;
  LocalTableFormatChecker checker;
  for (const std::string& path : job.paths()) {
    std::error_code error;
    if (!fs::is_regular_file(path, error)) continue;
    checker.CheckDirectory(fs::canonical(fs::absolute(path).parent_path()), path);
  }
}

}  // namespace

std::vector<NamedInput> ResolveNamedInputs(const pb::JobDescription& job,
                                           const std::vector<std::string>& options) {
  const std::vector names(job.input_names().begin(), job.input_names().end());
  std::vector<NamedInput> inputs;
  for (const std::string& path : job.paths()) inputs.push_back({"", path});
  if (names == std::vector<std::string>{"left", "right"} && options.empty()) {
    if (inputs.size() != 2) {
      throw Error(ErrorKind::kUsage,
                  "name two inputs, LEFT and RIGHT; put a glob in quotes, or give several files as "
                  "--input left=PATH and --input right=PATH");
    }
    return {{"left", inputs[0].pattern}, {"right", inputs[1].pattern}};
  }
  for (const std::string& option : options) {
    const size_t equals = option.find('=');
    inputs.push_back(
        {equals == std::string::npos ? "" : option.substr(0, equals), option.substr(equals + 1)});
  }

  for (const auto& [name, pattern] : inputs) {
    if (std::ranges::contains(names, name)) continue;
    if (names.empty())
      throw Error(ErrorKind::kUsage, "the job takes no input, but got {}", QuoteText(pattern));
    if (names[0].empty() && names.size() == 1) {
      throw Error(ErrorKind::kUsage,
                  "the job has no input named {}; pass paths without NAME=", QuoteText(name));
    }
    throw Error(ErrorKind::kUsage, "pass {} as --input NAME=PATH, where NAME is one of: {}",
                QuoteText(pattern), fmt::join(names, ", "));
  }
  for (const std::string& name : names) {
    if (std::ranges::contains(inputs, name, &NamedInput::name)) continue;
    if (name.empty())
      throw Error(ErrorKind::kUsage, "name an input: a file, directory or glob, or - for stdin");
    throw Error(ErrorKind::kUsage, "the job needs --input {}=PATH", name);
  }
  CheckShellExpandedPaths(job);
  return inputs;
}

}  // namespace faro
