#pragma once

#include <faro/job_base.h>

#include <filesystem>
#include <map>
#include <set>

#include "jobs/streaming/properties.h"

namespace faro::streaming {

// Hadoop Streaming's command line. The constructor parses it and ships its files, and throws kUsage
// if it is invalid.
class Arguments {
 public:
  explicit Arguments(JobBase& job);

  // Returns the first value of `option`, which is named without its dash, or "" if it has none.
  std::string GetFirstValue(const std::string& option) const;
  const std::vector<std::string>& GetValues(const std::string& option) { return values_[option]; }
  // Returns the argv of the command that is the value of `option`. Ships the command's program or
  // script, if that is a local file with a relative path.
  std::vector<std::string> PrepareCommand(const std::string& option);
  // Returns whether a task's working directory has the file `name`, or the first directory of that
  // path.
  bool IsShipped(const std::filesystem::path& name) const;

  void AddWarning(const std::string& text) { job_.options().notes.push_back("warning: " + text); }

  struct Archive {
    std::string path;  // The archive's path in this process.
    std::string original_path;
    std::string directory;
  };

  Properties properties;
  std::vector<Archive> archives;

 private:
  void ParseOptions(const std::vector<std::string>& arguments);
  void ReadProperties();
  void ShipFiles();
  // Ships the file that `argument` names, and returns its path in a task. A path that contains ".."
  // is shipped to `fallback_directory`.
  std::string ShipCode(const std::string& argument,
                       const std::filesystem::path& fallback_directory);
  void WarnIfNotShipped(const std::string& option, const std::string& argument);

  JobBase& job_;
  std::map<std::string, std::vector<std::string>> values_;
  std::set<std::string> shipped_;       // Names that options add to a task's working directory.
  std::set<std::string> shipped_code_;  // Paths there of the commands' programs and scripts.
};

// Splits `command` into arguments as Hadoop does: at spaces and at quotes, without a shell.
std::vector<std::string> SplitCommand(std::string_view command);

}  // namespace faro::streaming
