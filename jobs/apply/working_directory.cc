#include "jobs/apply/working_directory.h"

#include <fmt/core.h>

#include "common/base/directory.h"

namespace faro::apply {
namespace {

// Relative paths, without directories and Python's bytecode caches.
std::set<fs::path> ListFiles(const fs::path& directory) {
  std::set<fs::path> files;
  for (fs::recursive_directory_iterator entry(directory); entry != end(entry); ++entry) {
    if (entry->path().filename() == "__pycache__") {
      entry.disable_recursion_pending();
    } else if (!entry->is_directory()) {
      files.insert(entry->path().lexically_relative(directory));
    }
  }
  return files;
}

}  // namespace

fs::path WorkingDirectory(const Task& task, const Options& options) {
  if (!options.debug) return fs::current_path();
  fs::path directory = fs::path(task.info().scratch) / "debugged";
  MakeDirectories(directory);
  for (const auto& [name, path] : options.files) {
    if (PathExists(directory / name)) continue;
    MakeDirectories((directory / name).parent_path());
    fs::create_symlink(fs::absolute(path), directory / name);
  }
  return directory;
}

NewFileCheck::NewFileCheck(fs::path directory)
    : directory_(std::move(directory)), initial_files_(ListFiles(directory_)) {}

void NewFileCheck::ThrowIfAnyCreated() const {
  for (const fs::path& file : ListFiles(directory_)) {
    if (initial_files_.contains(file)) continue;
    throw BadInput(fmt::format(
        "the code left the file {} in its working directory, which is removed with the task; give "
        "its data as rows of the result, or write it to an absolute path, or below $TMPDIR if it "
        "is temporary",
        QuoteText(file.native())));
  }
}

}  // namespace faro::apply
