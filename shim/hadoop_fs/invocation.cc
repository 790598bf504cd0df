#include "shim/hadoop_fs/invocation.h"

#include <algorithm>
#include <cstdio>

#include "common/base/text.h"
#include "shim/hadoop_fs/glob.h"

namespace faro::hadoop_fs {

Invocation::Invocation(std::string name, const Syntax& syntax,
                       std::span<const std::string> arguments)
    : name_(std::move(name)) {
  auto next = arguments.begin();
  while (next != arguments.end() && next->size() > 1 && next->starts_with('-')) {
    const std::string& argument = *next++;
    if (argument == "--") break;
    if (std::ranges::contains(syntax.flags, argument)) {
      flags_.insert(argument);
    } else if (!std::ranges::contains(syntax.ignored_options, argument)) {
      throw Error(ErrorKind::kUsage, "Illegal option {}", argument);
    } else if (next != arguments.end()) {
      ++next;
    }
  }
  operands.assign(next, arguments.end());
  if (operands.size() < syntax.min_operands) {
    throw Error(ErrorKind::kUsage, "Not enough arguments: expected {} but got {}",
                syntax.min_operands, operands.size());
  }
  if (operands.size() > syntax.max_operands) {
    throw Error(ErrorKind::kUsage, "Too many arguments: expected {} but got {}",
                syntax.max_operands, operands.size());
  }
  // An unset shell variable gives an empty operand, which must not resolve to the working
  // directory.
  if (std::ranges::count(operands, "") > 0) throw Error(ErrorKind::kUsage, "A path is empty");
}

void Invocation::RunAndReportErrors(const std::function<void()>& action) {
  try {
    action();
  } catch (const std::exception& error) {
    if (GetErrorKind(error) == ErrorKind::kUsage) throw;
    PrintToStderr(fmt::format("{}: {}", name_, error.what()));
    failed_ = true;
  }
}

std::vector<Path> Invocation::ExpandOperands() {
  std::vector<Path> paths;
  for (const std::string& operand : operands) {
    RunAndReportErrors(
        [&] { std::ranges::move(ExpandOperand(operand), std::back_inserter(paths)); });
  }
  return paths;
}

void Invocation::ForEachExistingPath(const std::vector<Path>& paths,
                                     const std::function<void(const Path&)>& action) {
  for (const Path& path : paths) {
    RunAndReportErrors([&] {
      if (!path.Exists()) throw path.MakeError(kNotFoundMessage);
      action(path);
    });
  }
}

void Invocation::CheckRegistered(const Path& path) {
  if (const auto file = registry_.FindUnregisteredFile(path.absolute())) {
    throw path.MakeError(fmt::format(
        "{} is a local file that neither `hadoop fs' nor a streaming job wrote, and Hadoop would "
        "not change it. Use different paths for local and Hadoop files, or use rm, mv or cp",
        file->native()));
  }
}

std::vector<Path> ExpandOperand(const std::string& operand) {
  std::vector<Path> matches = MatchGlob(operand);
  if (!matches.empty()) return matches;
  if (IsGlob(operand)) throw Error(ErrorKind::kBadInput, "`{}': {}", operand, kNotFoundMessage);
  return {Path(operand)};
}

void PrintToStderr(std::string_view line) {
  std::fflush(stdout);
  std::fputs((EscapeForTerminal(line) + "\n").c_str(), stderr);
}

}  // namespace faro::hadoop_fs
