#include "coordinator/output/s3_committer.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <map>
#include <set>

#include "common/base/error.h"
#include "common/base/hook.h"
#include "common/base/ids.h"
#include "common/fs/s3/client.h"
#include "common/output/local_committer.h"
#include "common/output/result_files.h"
#include "common/output/staging.h"
#include "coordinator/output/s3_backup.h"
#include "coordinator/output/s3_objects.h"

namespace faro::coordinator {
namespace {

// Readers skip this object, like _SUCCESS, because its name starts with _.
constexpr const char* kLockName = "_PUBLISHING";

bool IsSingleObjectOutput(const pb::JobPlan& plan) {
  return plan.spec().description().form() == pb::JobDescription::FILE;
}

std::string GetObjectUrl(const pb::JobPlan& plan, const std::string& name) {
  return IsSingleObjectOutput(plan) ? plan.output() : plan.output() + "/" + name;
}

Error MakeOutputError(const pb::JobPlan& plan, std::string_view reason) {
  return {ErrorKind::kBadInput, "the output {} {}", plan.output(), reason};
}

Error MakeAlreadyExistsError(const pb::JobPlan& plan) {
  return MakeOutputError(plan, "exists; choose another, or replace it with --overwrite");
}

Error MakeUnexpectedObjectError(const pb::JobPlan& plan, std::string_view name) {
  return MakeOutputError(
      plan, fmt::format("holds {}, which is not part of a job's result, so --overwrite "
                        "will not replace it",
                        name));
}

Error MakeLockedError(const pb::JobPlan& plan) {
  return MakeOutputError(
      plan, fmt::format("is being published by another job; if that job was killed "
                        "and will not resume, delete {}. A result that it was replacing is in {}",
                        GetObjectUrl(plan, kLockName),
                        GetObjectUrl(plan, fmt::format("{}*/", kBackupPrefix))));
}

Error MakeConcurrentChangeError(const std::string& url) {
  return {ErrorKind::kBadInput,
          "{} was written or deleted by another writer after the job was submitted, so the job "
          "does not modify it",
          url};
}

// Some servers quote an ETag in a header but not in a listing.
std::string_view UnquoteEtag(std::string_view etag) {
  if (etag.size() < 2 || !etag.starts_with('"')) return etag;
  return etag.substr(1, etag.size() - 2);
}

// Returns the objects at the output that this job did not write. Throws if an object is under a
// nested prefix.
Objects ListForeignObjects(const s3::Client& s3, const pb::JobPlan& plan) {
  std::vector<std::string> urls;
  bool has_backup = false;
  if (IsSingleObjectOutput(plan)) {
    urls.push_back(plan.output());
  } else {
    const std::string output_prefix = GetObjectUrl(plan, "");
    s3.List(output_prefix, [&](const s3::Object& object) {
      const std::string name = object.url.substr(output_prefix.size());
      if (IsBackupName(name)) {
        has_backup = true;
        return;
      }
      if (name.find('/') != std::string::npos)
        throw plan.spec().overwrite() ? MakeUnexpectedObjectError(plan, name)
                                      : MakeAlreadyExistsError(plan);
      // S3 consoles create an object with an empty name to represent an empty directory.
      if (!name.empty()) urls.push_back(object.url);
    });
  }
  Objects foreign_objects = HeadObjects(s3, urls);
  std::erase_if(foreign_objects,
                [&](const auto& entry) { return entry.second.writer == plan.spec().id(); });
  if (!IsSingleObjectOutput(plan) && foreign_objects.contains(GetObjectUrl(plan, kLockName)))
    throw MakeLockedError(plan);
  if (has_backup && !plan.spec().overwrite()) throw MakeAlreadyExistsError(plan);
  return foreign_objects;
}

// Throws unless `objects` form one result: a _SUCCESS marker and objects from the marker's writer.
// If there is no marker, as after a failed publication, each object's writer must have written a
// part there.
void CheckIsResult(const pb::JobPlan& plan, const Objects& objects) {
  const size_t name_start = GetObjectUrl(plan, "").size();
  std::set<std::string> writers;
  if (const auto marker = objects.find(GetObjectUrl(plan, kSuccessMarker));
      marker != objects.end()) {
    writers.insert(marker->second.writer);
  } else {
    for (const auto& [url, object] : objects) {
      if (!object.writer.empty() && IsPartName(url.substr(name_start)))
        writers.insert(object.writer);
    }
  }
  for (const auto& [url, object] : objects) {
    const std::string name = url.substr(name_start);
    // A result that was copied here, or that Hadoop wrote, has no writer tag and is recognised by
    // its names.
    const bool is_known = !object.writer.empty() || name == kSuccessMarker || IsPartName(name);
    if (!is_known || !writers.contains(object.writer)) throw MakeUnexpectedObjectError(plan, name);
  }
}

void CheckMayReplace(const pb::JobPlan& plan, const Objects& foreign_objects) {
  if (foreign_objects.empty()) return;
  if (!plan.spec().overwrite()) throw MakeAlreadyExistsError(plan);
  if (IsSingleObjectOutput(plan)) return;
  CheckIsResult(plan, foreign_objects);
  for (const pb::InputFile& file : plan.files()) {
    if (foreign_objects.contains(file.path())) {
      throw MakeOutputError(
          plan, fmt::format("holds the input {}, so --overwrite will not replace it", file.name()));
    }
  }
}

void CheckPins(const pb::JobPlan& plan, const Objects& foreign_objects) {
  Objects pins;
  for (const auto& pin : plan.pins()) pins[pin.url()] = {pin.etag(), pin.writer()};
  for (const auto& [url, object] : foreign_objects) {
    const auto pin = pins.find(url);
    if (pin == pins.end() || pin->second.etag != object.etag ||
        pin->second.writer != object.writer) {
      throw MakeConcurrentChangeError(url);
    }
  }
}

// Throws if an input that the output replaces has changed since the job was planned.
void CheckReplacedInputIsUnchanged(const pb::JobPlan& plan, const Objects& foreign_objects) {
  for (const pb::InputFile& file : plan.files()) {
    if (!file.is_output() || !IsSingleObjectOutput(plan)) continue;
    const auto found = foreign_objects.find(file.path());
    if (found == foreign_objects.end() ||
        UnquoteEtag(found->second.etag) != UnquoteEtag(file.etag())) {
      throw MakeConcurrentChangeError(file.path());
    }
  }
}

// The committed attempts' files, keyed by URL.
using Files = std::map<std::string, pb::OutputFile>;

Files ListCommittedFiles(const pb::JobPlan& plan,
                         const std::vector<pb::TaskRecord>& committed_tasks) {
  Files files;
  for (const pb::TaskRecord& task_record : committed_tasks) {
    for (const pb::OutputFile& file : task_record.result().files()) {
      const bool is_new =
          files.emplace(GetObjectUrl(plan, ValidateFileName(file.name())), file).second;
      if (!is_new || file.name() == kSuccessMarker || file.name() == kLockName) {
        throw Error(ErrorKind::kBadInput, "the result would have two files named {}", file.name());
      }
    }
  }
  return files;
}

// Returns the objects that publishing will replace or delete. Throws if the output has any other
// object.
Objects ListObjectsToReplace(const s3::Client& s3, const pb::JobPlan& plan, const Files& files) {
  Objects foreign_objects = ListForeignObjects(s3, plan);
  CheckReplacedInputIsUnchanged(plan, foreign_objects);
  if (plan.output_is_pinned()) {
    CheckPins(plan, foreign_objects);
    return foreign_objects;
  }
  CheckMayReplace(plan, foreign_objects);
  // Without pins, a newer result is detected by an upload that no longer exists and whose object
  // this job did not write.
  for (const auto& [url, file] : files) {
    if (!s3.IsWrittenBy(url, plan.spec().id()) &&
        std::ranges::count(s3.ListUploads(url), file.upload()) == 0) {
      throw MakeConcurrentChangeError(url);
    }
  }
  return foreign_objects;
}

// Completes the uploads of `files`, and removes each replaced object from `old_objects`.
void CompleteUploads(const s3::Client& s3, const std::string& job, const Files& files,
                     Objects& old_objects) {
  const auto complete_upload = [&](const Files::value_type& entry) {
    const auto& [url, file] = entry;
    const std::vector<std::string> parts(file.etags().begin(), file.etags().end());
    const std::string replaced_etag = old_objects.contains(url) ? old_objects.at(url).etag : "";
    if (!s3.CompleteUpload(url, file.upload(), parts, job, replaced_etag))
      throw MakeConcurrentChangeError(url);
    RunTestHook("publish", "gathered");
  };
  if (files.empty()) return;
  // The first upload is completed before the others start, so that an error common to all affects
  // only one object.
  complete_upload(*files.begin());
  ForEachConcurrently(Files(std::next(files.begin()), files.end()), complete_upload);
  for (const auto& [url, file] : files) old_objects.erase(url);
}

void DeleteIfUnchanged(const s3::Client& s3, const std::string& url,
                       const s3::ObjectVersion& expected_version) {
  const std::optional<s3::ObjectVersion> found =
      s3.Head(url);  // For servers that ignore the condition.
  if (found && (found->etag != expected_version.etag || !s3.Delete(url, expected_version.etag)))
    throw MakeConcurrentChangeError(url);
}

// The caller must hold the lock. On failure, restores the previous result and rethrows.
void ReplaceResult(const s3::Client& s3, const pb::JobPlan& plan, const Files& files,
                   const S3Backup& backup) {
  const std::string& job = plan.spec().id();
  const std::string marker = GetObjectUrl(plan, kSuccessMarker);
  try {
    Objects old_objects = ListObjectsToReplace(s3, plan, files);
    backup.Create(old_objects);
    if (const auto old_marker = old_objects.extract(marker))
      DeleteIfUnchanged(s3, marker, old_marker.mapped());
    CompleteUploads(s3, job, files, old_objects);
    ForEachConcurrently(
        old_objects, [&](const auto& entry) { DeleteIfUnchanged(s3, entry.first, entry.second); });
    // The commit point: ReleaseLock rolls back only without the marker and with a backup.
    if (plan.omits_success_marker()) {
      backup.Invalidate();
    } else if (!s3.Create(marker, "", job)) {
      throw MakeConcurrentChangeError(marker);
    }
  } catch (const std::exception&) {
    try {
      backup.RollBack(GetObjectUrl(plan, kLockName));
    } catch (const Error& error) {
      spdlog::error("job={} is not rolled back yet: {}", job, error.what());
    }
    throw;
  }
}

// If the job holds the lock: finishes a rollback, deletes the backup, and then the lock.
void ReleaseLock(const s3::Client& s3, const pb::JobPlan& plan) {
  const std::string& job = plan.spec().id();
  const std::string lock = GetObjectUrl(plan, kLockName);
  const S3Backup backup(s3, plan.output(), job);
  if (!s3.IsWrittenBy(lock, job)) return;
  if (s3.IsWrittenBy(GetObjectUrl(plan, kSuccessMarker), job)) {
    backup.DeleteAll();
  } else {
    if (backup.IsComplete()) backup.RollBack(lock);
    backup.Delete();
  }
  DeleteIfWrittenBy(s3, lock, job);
}

void PublishDirectory(const s3::Client& s3, const pb::JobPlan& plan, const Files& files) {
  const std::string& job = plan.spec().id();
  // The lock contains the job id, so its ETag is unique and a repeated deletion cannot remove the
  // next job's lock.
  if (!s3.Create(GetObjectUrl(plan, kLockName), job, job)) throw MakeLockedError(plan);
  ReplaceResult(s3, plan, files, S3Backup(s3, plan.output(), job));
  try {
    ReleaseLock(s3, plan);
  } catch (const Error& error) {
    // The result is published, and CleanUpJob retries the release.
    spdlog::error("job={} still holds its lock: {}", job, error.what());
  }
}

void AbortUploads(const s3::Client& s3, const pb::JobPlan& plan,
                  const std::vector<PendingUpload>& uploads) {
  try {
    ForEachConcurrently(uploads, [&](const PendingUpload& upload) {
      if (!upload.id.empty()) s3.AbortUpload(GetObjectUrl(plan, upload.name), upload.id);
    });
  } catch (const Error& error) {
    throw Error(error.kind(),
                "unfinished uploads to {} stay stored, and billed, until they are aborted: {}",
                plan.output(), error.what());
  }
  for (const PendingUpload& upload : uploads) {
    const std::string url = GetObjectUrl(plan, upload.name);
    if (upload.id.empty() && !s3.ListUploads(url).empty()) {
      spdlog::warn("job={} leaves unfinished uploads to {}, which may be another job's",
                   plan.spec().id(), url);
    }
  }
}

}  // namespace

void S3Committer::PlanOutput(pb::JobPlan& plan, const std::string& spool,
                             const std::stop_token& stop) const {
  if (const std::string& side = plan.spec().description().side_output(); !side.empty()) {
    throw Error(ErrorKind::kUsage, "the second output, {}, cannot be combined with S3", side);
  }
  const auto [bucket, key] = s3::SplitUrl(plan.spec().output());
  const std::string key_prefix = key.substr(0, key.find_last_not_of('/') + 1);
  plan.set_output(fmt::format("s3://{}{}{}", bucket, key_prefix.empty() ? "" : "/", key_prefix));
  const Objects foreign_objects = ListForeignObjects(s3::Client(stop), plan);
  CheckMayReplace(plan, foreign_objects);
  for (const auto& [url, object] : foreign_objects) {
    pb::JobPlan::PinnedObject& pin = *plan.add_pins();
    pin.set_url(url);
    pin.set_etag(object.etag);
    pin.set_writer(object.writer);
  }
  plan.set_output_is_pinned(true);
  if (MayWriteCheckpoints(plan)) plan.set_staging(fs::path(spool) / GetStagingName(plan));
  for (pb::InputFile& file : *plan.mutable_files())
    file.set_is_output(file.path() == plan.output());
}

// Uploads are invisible until they are completed, so only checkpoints are staged or discarded
// early.
void S3Committer::Prepare(const pb::JobPlan& plan, const CommittedTasks& committed_tasks) const {
  if (!plan.staging().empty()) LocalCommitter().Prepare(plan, committed_tasks);
}

void S3Committer::DiscardAttempt(const pb::JobPlan& plan, uint64_t attempt) const {
  if (!plan.staging().empty()) LocalCommitter().DiscardAttempt(plan, attempt);
}

std::string S3Committer::GetAttemptDirectory(const pb::JobPlan& plan, uint64_t /*attempt*/) const {
  return plan.output();
}

void S3Committer::Write(const pb::JobPlan& plan, uint64_t attempt,
                        const pb::StorageRequest::Write& write) const {
  if (plan.staging().empty())
    throw Error(ErrorKind::kBadInput, "cannot write {}: the job's output is in S3", write.name());
  LocalCommitter().Write(plan, attempt, write);
}

PendingUpload S3Committer::BeginUpload(const pb::JobPlan& plan, const std::string& name) const {
  const std::string url = GetObjectUrl(plan, ValidateFileName(name));
  return {.name = name, .id = s3::Client().BeginUpload(url, plan.spec().id()), .url = url};
}

void S3Committer::AbortUpload(const PendingUpload& upload) const {
  s3::Client().AbortUpload(upload.url, upload.id);
}

// Also releases the output's lock, if the job still holds it.
void S3Committer::CleanUpJob(const pb::JobPlan& plan, const std::vector<PendingUpload>& uploads,
                             const std::stop_token& stop) const {
  if (!plan.staging().empty()) LocalCommitter().CleanUpJob(plan, {}, stop);
  const s3::Client s3(stop);
  try {
    if (!IsSingleObjectOutput(plan)) ReleaseLock(s3, plan);
  } catch (const Error& error) {
    // Incomplete uploads are billed, and aborting them requires a different permission, so it may
    // still succeed.
    if (dynamic_cast<const s3::ForbiddenError*>(&error) != nullptr) AbortUploads(s3, plan, uploads);
    if (plan.pins().empty()) throw;
    throw Error(error.kind(), "{}. If {} is missing, the earlier result is in {}", error.what(),
                GetObjectUrl(plan, kSuccessMarker),
                S3Backup(s3, plan.output(), plan.spec().id()).prefix());
  }
  AbortUploads(s3, plan, uploads);
}

// S3 itself verifies each uploaded part's checksum, and at completion its ETag.
void S3Committer::VerifyAttempt(const pb::JobPlan& plan, uint64_t attempt,
                                pb::TaskResult& result) const {
  if (result.has_checkpoint()) LocalCommitter().VerifyAttempt(plan, attempt, result);
}

void S3Committer::Publish(const pb::JobPlan& plan, const CommittedTasks& committed_tasks) const {
  const s3::Client s3;
  const std::string& job = plan.spec().id();
  // For a single object, its own URL.
  const std::string final_url = GetObjectUrl(plan, kSuccessMarker);
  if (s3.IsWrittenBy(final_url, job)) return;

  RunTestHook("publish", "start");
  const Files files = ListCommittedFiles(plan, committed_tasks);
  if (IsSingleObjectOutput(plan)) {
    // A single conditional write, which is never rolled back: it may have replaced the only other
    // copy of the data.
    Objects old_objects = ListObjectsToReplace(s3, plan, files);
    CompleteUploads(s3, job, files, old_objects);
  } else {
    PublishDirectory(s3, plan, files);
  }
  RunTestHook("publish", "moved");
}

}  // namespace faro::coordinator
