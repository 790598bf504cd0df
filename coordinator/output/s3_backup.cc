#include "coordinator/output/s3_backup.h"

#include "common/base/hook.h"
#include "common/output/result_files.h"

namespace faro::coordinator {

bool IsBackupName(std::string_view name) {
  return name.starts_with(kBackupPrefix) && name.contains('/');
}

S3Backup::S3Backup(const s3::Client& s3, const std::string& output, std::string job)
    : s3_(s3),
      output_prefix_(output + "/"),
      job_(std::move(job)),
      prefix_(fmt::format("{}{}{}/", output_prefix_, kBackupPrefix, job_)),
      marker_url_(prefix_ + kSuccessMarker) {}

bool S3Backup::IsComplete() const { return s3_.Head(marker_url_).has_value(); }

void S3Backup::Create(const Objects& objects) const {
  if (objects.empty() || IsComplete()) return;
  const auto copy_object = [&](const Objects::value_type& entry) {
    const std::string url = prefix_ + entry.first.substr(output_prefix_.size());
    if (!s3_.Copy(entry.first, entry.second, url, ""))
      throw Error(ErrorKind::kHost, "cannot back up {}: {} exists", entry.first, url);
  };
  Objects files = objects;
  const auto marker = files.extract(output_prefix_ + kSuccessMarker);
  ForEachConcurrently(files, copy_object);
  if (marker) {
    copy_object({marker.key(), marker.mapped()});
  } else {
    // The marker is tagged with this job's id, so RollBack does not restore it.
    std::ignore = s3_.Create(marker_url_, "", job_);
  }
  RunTestHook("publish", "backed-up");
}

void S3Backup::RollBack(const std::string& lock_url) const {
  DeleteIfWrittenBy(s3_, output_prefix_ + kSuccessMarker, job_);
  Objects backup = IsComplete() ? ReadVersions(prefix_) : Objects();
  const auto marker = backup.extract(marker_url_);
  ForEachConcurrently(backup, [&](const auto& entry) { Restore(entry.first, entry.second); });
  RunTestHook("publish", "restored");
  ForEachConcurrently(ReadVersions(output_prefix_), [&](const auto& entry) {
    if (entry.second.writer == job_ && entry.first != lock_url)
      std::ignore = s3_.Delete(entry.first, entry.second.etag);
  });
  if (marker && marker.mapped().writer != job_) Restore(marker_url_, marker.mapped());
}

void S3Backup::Invalidate() const {
  if (const std::optional<s3::ObjectVersion> marker = s3_.Head(marker_url_))
    std::ignore = s3_.Delete(marker_url_, marker->etag);
}

void S3Backup::Delete() const { DeletePrefix(prefix_); }

void S3Backup::DeleteAll() const { DeletePrefix(output_prefix_ + std::string(kBackupPrefix)); }

// Returns the versions of the objects directly under `prefix`.
Objects S3Backup::ReadVersions(const std::string& prefix) const {
  std::vector<std::string> urls;
  s3_.List(prefix, [&](const s3::Object& object) {
    if (!object.url.substr(prefix.size()).contains('/')) urls.push_back(object.url);
  });
  return HeadObjects(s3_, urls);
}

void S3Backup::Restore(const std::string& backup_url, const s3::ObjectVersion& version) const {
  const std::string url = output_prefix_ + backup_url.substr(prefix_.size());
  const std::optional<s3::ObjectVersion> current = s3_.Head(url);
  if (current && current->writer != job_) return;
  std::ignore = s3_.Copy(backup_url, version, url, current ? current->etag : "");
}

void S3Backup::DeletePrefix(const std::string& prefix) const {
  std::vector<s3::Object> markers;
  std::vector<s3::Object> files;
  s3_.List(prefix, [&](const s3::Object& object) {
    if (!IsBackupName(object.url.substr(output_prefix_.size()))) return;
    (fs::path(object.url).filename() == kSuccessMarker ? markers : files).push_back(object);
  });
  const auto delete_object = [&](const s3::Object& object) {
    std::ignore = s3_.Delete(object.url, object.etag);
  };
  ForEachConcurrently(markers, delete_object);
  ForEachConcurrently(files, delete_object);
}

}  // namespace faro::coordinator
