#pragma once

#include "common/base/file.h"

namespace faro {

// A file or directory that is built in a staging directory, and then renamed to its destination.
// The state is derived from the staging directory only, so recovery after a crash does not depend
// on later changes to the destination:
//
//   no seal marker                              incomplete
//   `result` is the sealed inode                complete, and not published
//   `result` is absent, or the replaced inode   published
//   `result` is any other inode                 unknown, as after the directory was copied
class StagedResult {
 public:
  // `staging` and `destination` must be on the same file system.
  StagedResult(fs::path staging, fs::path destination)
      : staging_(std::move(staging)), destination_(std::move(destination)) {}

  // The path at which the caller builds the result.
  fs::path path() const { return staging_ / "result"; }
  const fs::path& staging() const { return staging_; }
  const fs::path& destination() const { return destination_; }

  // Durably records that the result is complete. The result must not change afterwards.
  void Seal() const;
  bool IsSealed() const;
  // Throws kHost if the state is unknown.
  bool WasPublished() const;

  // Renames the result to the destination, and moves a previous result into the staging directory.
  // Throws if the destination exists and `overwrite` is false. The caller syncs the destination's
  // parent directory.
  void Publish(bool overwrite) const;
  // Reverts the completed steps of Publish, unless another process has changed the destination
  // since.
  void RollBack() const;

 private:
  bool IsSealedAs(const fs::path& path) const;
  void ReplaceFileByFile() const;
  void RestoreFileByFile() const;
  fs::path replaced_path() const { return staging_ / "replaced"; }
  fs::path replaced_files_path() const { return staging_ / "replaced-files"; }

  fs::path staging_;
  fs::path destination_;
};

}  // namespace faro
