#pragma once

#include <set>

#include "common/base/file.h"
#include "jobs/apply/options.h"

namespace faro::apply {

// The directory in which the user's code runs, and finds the files of --file. A worker has made it;
// under --debug this does, so that the code misses there what it would miss on a cluster.
fs::path WorkingDirectory(const Task& task, const Options& options);

// Detects files that the user's code leaves in `directory`, which is removed with the task.
class NewFileCheck {
 public:
  explicit NewFileCheck(fs::path directory);

  // Throws BadInput if a file has been created since the constructor ran.
  void ThrowIfAnyCreated() const;

 private:
  fs::path directory_;
  std::set<fs::path> initial_files_;
};

}  // namespace faro::apply
