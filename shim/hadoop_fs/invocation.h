#pragma once

#include <functional>
#include <limits>
#include <set>
#include <span>

#include "shim/hadoop_fs/path.h"
#include "shim/hadoop_fs/registry.h"

namespace faro::hadoop_fs {

// The flags and operands that a command accepts.
struct Syntax {
  static constexpr size_t kUnlimited = std::numeric_limits<size_t>::max();

  std::vector<std::string> flags;
  std::string operands;  // For the usage line.
  size_t min_operands = 1;
  size_t max_operands = kUnlimited;
  std::vector<std::string> ignored_options;  // Each takes a value.
};

// One execution of a command. As in Hadoop, an error for one path is reported, and the remaining
// paths are still processed.
class Invocation {
 public:
  // Throws kUsage if `arguments` do not match `syntax`.
  Invocation(std::string name, const Syntax& syntax, std::span<const std::string> arguments);

  bool HasFlag(const std::string& flag) const { return flags_.contains(flag); }

  // Runs `action`, and reports any exception except a usage error, which is rethrown.
  void RunAndReportErrors(const std::function<void()>& action);
  // Returns the paths that the operands match. An operand that is not a glob is returned even if it
  // does not exist.
  std::vector<Path> ExpandOperands();
  // Runs `action` on each of `paths`, and reports each exception and each missing path.
  void ForEachExistingPath(const std::vector<Path>& paths,
                           const std::function<void(const Path&)>& action);

  bool IsRegistered(const Path& path) { return !registry_.FindUnregisteredFile(path.absolute()); }
  // Throws unless every file at or below `path` is registered. Call it before removing, moving or
  // replacing a path that Hadoop would look up in its own file system.
  void CheckRegistered(const Path& path);

  void FailSilently() { failed_ = true; }
  bool failed() const { return failed_; }

  std::vector<std::string> operands;

 private:
  std::string name_;
  std::set<std::string> flags_;
  RegistryReader registry_;
  bool failed_ = false;
};

// Returns the matches of `operand` if it is a glob, and otherwise its literal path. Throws if a
// glob has no match.
std::vector<Path> ExpandOperand(const std::string& operand);

// Flushes stdout, and then writes `line` to stderr.
void PrintToStderr(std::string_view line);

}  // namespace faro::hadoop_fs
