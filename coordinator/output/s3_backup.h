#pragma once

#include <string>
#include <string_view>

#include "coordinator/output/s3_objects.h"

namespace faro::coordinator {

// A backup is stored under the output prefix, where the job's credentials may write. Readers skip
// names that start with _.
inline constexpr std::string_view kBackupPrefix = "_faro-backup-";

// Returns whether `name`, which is relative to the output, names an object in a backup.
bool IsBackupName(std::string_view name);

// A copy of the previous result, stored in OUTPUT/_faro-backup-JOB/ while a job replaces that
// result. The copy's _SUCCESS is written last and deleted first, so a backup is valid only while it
// is complete. The caller must hold the output's lock. Every method may be repeated after a crash.
class S3Backup {
 public:
  S3Backup(const s3::Client& s3, const std::string& output, std::string job);

  const std::string& prefix() const { return prefix_; }
  bool IsComplete() const;

  // Copies `objects` from the output to the backup, unless a complete backup already exists.
  void Create(const Objects& objects) const;
  // Deletes the job's objects from the output, except `lock_url`, and restores the backup's
  // objects, with _SUCCESS last. Objects from other writers are unchanged.
  void RollBack(const std::string& lock_url) const;

  // Deletes the backup's _SUCCESS, so that RollBack ignores the backup.
  void Invalidate() const;
  void Delete() const;
  // Also deletes the backups that killed jobs left at this output.
  void DeleteAll() const;

 private:
  Objects ReadVersions(const std::string& prefix) const;
  void Restore(const std::string& backup_url, const s3::ObjectVersion& version) const;
  void DeletePrefix(const std::string& prefix) const;

  const s3::Client& s3_;
  std::string output_prefix_;
  std::string job_;
  std::string prefix_;
  std::string marker_url_;
};

}  // namespace faro::coordinator
