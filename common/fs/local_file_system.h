#pragma once

#include <set>

#include "common/base/file.h"
#include "common/fs/file_system.h"

namespace faro {

// The file system of this host.
class LocalFileSystem : public FileSystem {
 public:
  struct Options {
    fs::path working_directory;  // The base of relative patterns.
    bool transient = false;      // If true, new files are not synced.
  };

  LocalFileSystem() = default;
  explicit LocalFileSystem(Options options) : options_(std::move(options)) {}

  std::vector<InputFile> List(const std::string& pattern, const ListRules& rules) override;
  std::unique_ptr<Source> Open(const InputFile& file, uint64_t offset) override;
  // Creates the file's directory if needed, but never that directory's parent: an attempt that
  // outlives its job must not recreate the job's staging directory.
  std::unique_ptr<Sink> Create(const std::string& path) override;
  void SyncNames() override;

 private:
  Options options_;
  std::set<fs::path> unsynced_directories_;
};

}  // namespace faro
