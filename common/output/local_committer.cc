#include "common/output/local_committer.h"

#include <algorithm>
#include <optional>
#include <set>

#include "common/base/directory.h"
#include "common/base/durable_file.h"
#include "common/base/error.h"
#include "common/base/hook.h"
#include "common/base/ids.h"
#include "common/fs/local_file_system.h"
#include "common/output/client_directory.h"
#include "common/output/destination.h"
#include "common/output/result_files.h"
#include "common/output/staged_result.h"
#include "common/output/staging.h"
#include "common/output/written_file.h"

namespace faro {
namespace {

// Uses the output's nearest existing ancestor, because missing parents are created only at
// publication.
fs::path ChooseStagingDirectory(const pb::JobPlan& plan) {
  fs::path parent = fs::path(plan.output()).parent_path();
  while (!PathExists(parent)) parent = parent.parent_path();
  if (!fs::is_directory(parent)) {
    throw Error(ErrorKind::kBadInput, "cannot create the output {}: {} is not a directory",
                plan.spec().output(), parent.native());
  }
  return parent / GetStagingName(plan);
}

void PlanSideOutput(pb::JobPlan& plan) {
  const std::string& name = plan.spec().description().side_output();
  if (!IsLocalPath(name)) {
    throw Error(ErrorKind::kUsage, "the second output, {}, cannot be combined with S3", name);
  }
  const fs::path resolved = fs::weakly_canonical(fs::path(plan.spec().working_directory()) / name);
  const auto is_side_output = [&](const pb::InputFile& file) {
    return fs::weakly_canonical(file.path()) == resolved;
  };
  if (resolved == plan.output() || resolved.native().starts_with(plan.output() + "/") ||
      plan.output().starts_with(resolved.native() + "/") ||
      std::ranges::any_of(plan.files(), is_side_output)) {
    throw Error(ErrorKind::kBadInput,
                "the second output, {}, must be apart from the input and the output", name);
  }
  plan.set_side_output(resolved);
  CheckSideDestination(plan);
  CheckClientDirectory(plan.spec(), name, resolved);
}

std::vector<WrittenFile> ListCommittedFiles(const pb::JobPlan& plan,
                                            const std::vector<pb::TaskRecord>& committed_tasks,
                                            bool selects_side_files) {
  std::vector<WrittenFile> files;
  std::set<std::string> names;
  for (const pb::TaskRecord& task_record : committed_tasks) {
    for (const pb::OutputFile& file : task_record.result().files()) {
      if (file.name().starts_with(kSideFilePrefix) != selects_side_files) continue;
      if (!names.insert(ValidateFileName(file.name())).second || file.name() == kSuccessMarker) {
        throw Error(ErrorKind::kBadInput, "the result would have two files named {}", file.name());
      }
      files.push_back({GetAttemptPath(plan, task_record.attempt()) / file.name(), file});
    }
  }
  return files;
}

// Returns the file whose permissions a new result file inherits if it replaces no file of the same
// name.
fs::path FindPermissionTemplate(const fs::path& destination) {
  if (!fs::is_directory(destination)) return {};
  const std::vector<std::string> names = ListResultFiles(destination);
  return names.empty() ? fs::path() : destination / names.front();
}

void CollectIntoDirectory(const pb::JobPlan& plan, const std::vector<WrittenFile>& files,
                          const StagedResult& result) {
  MakeDirectory(result.path());
  const fs::path permission_template = FindPermissionTemplate(result.destination());
  std::string untagged_names;
  for (const WrittenFile& file : files) {
    const std::string name = file.path.filename();
    const fs::path staged_path = result.path() / name;
    if (PathExists(staged_path)) {
      WrittenFile{staged_path, file.report}.Verify();
    } else {
      file.Verify();
      RenamePath(file.path, staged_path);
    }
    if (!IsPartName(name) && !SetJobTag(staged_path, plan.spec().id()))
      untagged_names += name + "\n";
    const fs::path replaced = result.destination() / name;
    CopyPermissions(fs::is_regular_file(replaced) ? replaced : permission_template, staged_path);
    RunTestHook("publish", "gathered");
  }
  if (!plan.omits_success_marker()) {
    const File marker = File::OpenToWrite(result.path() / kSuccessMarker, 0);
    marker.Write(untagged_names);
    SetJobTag(marker.name(), plan.spec().id());
    marker.Sync();
  }
  SyncDirectory(result.path());
}

void AppendFiles(std::span<const WrittenFile> files, const fs::path& target_path, uint64_t offset) {
  DurableFile joined(File::OpenToWrite(target_path, offset), offset);
  for (const WrittenFile& file : files) {
    file.Verify();
    joined.AppendFile(file.path);
    RunTestHook("publish", "gathered");
  }
  joined.Finish();
}

// Renames the first part to `result`, so that only the other parts are copied.
void ConcatenateIntoFile(const std::vector<WrittenFile>& files, const fs::path& result) {
  if (files.empty()) return AppendFiles({}, result, 0);
  if (PathExists(result)) {
    VerifyPrefix(result, std::span(files).first(1));
  } else {
    files[0].Verify();
    RenamePath(files[0].path, result);
  }
  AppendFiles(std::span(files).subspan(1), result, files[0].report.size());
}

// Verifies a result that a previous coordinator sealed, since it may have been corrupted
// afterwards.
void VerifySealedResult(const std::vector<WrittenFile>& files, const StagedResult& result) {
  if (!fs::is_directory(result.path())) return VerifyConcatenation(result.path(), files);
  for (const WrittenFile& file : files)
    WrittenFile{result.path() / file.path.filename(), file.report}.Verify();
}

void SealWithPermissions(const StagedResult& result) {
  CopyPermissions(result.destination(), result.path());
  result.Seal();
}

void StageMainOutput(const pb::JobPlan& plan, const std::vector<WrittenFile>& files,
                     const StagedResult& result) {
  if (result.IsSealed()) return VerifySealedResult(files, result);
  if (IsSingleFileOutput(plan)) {
    ConcatenateIntoFile(files, result.path());
  } else {
    CollectIntoDirectory(plan, files, result);
  }
  SealWithPermissions(result);
}

// The side output has its own staging directory, since it may be on another file system.
std::optional<StagedResult> GetStagedSideOutput(const pb::JobPlan& plan) {
  if (plan.side_output().empty()) return {};
  const fs::path path = plan.side_output();
  return StagedResult(path.parent_path() / (GetStagingName(plan) + "-side"), path);
}

void StageSideOutput(const std::vector<WrittenFile>& files, const StagedResult& side) {
  if (side.WasPublished()) return;
  if (side.IsSealed()) return VerifySealedResult(files, side);
  RemoveTree(side.staging());
  MakeDirectories(side.staging().parent_path());
  MakeDirectory(side.staging(), 0700);
  AppendFiles(files, side.path(), 0);
  SealWithPermissions(side);
}

}  // namespace

void LocalCommitter::PlanOutput(pb::JobPlan& plan, const std::string& spool,
                                const std::stop_token& /*stop*/) const {
  const pb::JobSpec& spec = plan.spec();
  fs::path output = fs::weakly_canonical(spec.output() == "-"
                                             ? fs::path(spool) / spec.id()
                                             : fs::path(spec.working_directory()) / spec.output());
  if (!output.has_filename()) output = output.parent_path();
  plan.set_output(output);
  CheckMainDestination(plan);
  if (PathExists(output)) {
    for (pb::InputFile& file : *plan.mutable_files())
      file.set_is_output(fs::weakly_canonical(file.path()) == output);
  }
  plan.set_staging(ChooseStagingDirectory(plan));
  CheckClientDirectory(spec, spec.output(), output);
  if (!spec.description().side_output().empty()) PlanSideOutput(plan);
}

void LocalCommitter::Prepare(const pb::JobPlan& plan, const CommittedTasks& committed_tasks) const {
  MakeDirectory(plan.staging(), 0700);
  std::set<fs::path> committed_directories;
  for (const pb::TaskRecord& task_record : committed_tasks)
    committed_directories.insert(GetAttemptPath(plan, task_record.attempt()));
  for (const std::string& name : ListDirectory(plan.staging())) {
    const fs::path entry = fs::path(plan.staging()) / name;
    if (name.starts_with(kAttemptPrefix) && !committed_directories.contains(entry))
      RemoveTree(entry);
  }
}

std::string LocalCommitter::GetAttemptDirectory(const pb::JobPlan& plan, uint64_t attempt) const {
  return GetAttemptPath(plan, attempt);
}

void LocalCommitter::DiscardAttempt(const pb::JobPlan& plan, uint64_t attempt) const {
  RemoveTree(GetAttemptPath(plan, attempt));
}

void LocalCommitter::Write(const pb::JobPlan& plan, uint64_t attempt,
                           const pb::StorageRequest::Write& write) const {
  const fs::path directory = GetAttemptPath(plan, attempt);
  MakeDirectory(directory);
  File file = File::OpenToWrite(directory / ValidateFileName(write.name()), write.offset());
  // Writing at this offset would leave a hole. The worker did not cause that, so the kind is not
  // kHost.
  if (file.GetSize() < write.offset()) {
    throw Error(
        ErrorKind::kInternal,
        "{} has {} bytes, but its task has written {}; it was removed, or lost data in a power cut",
        file.name(), file.GetSize(), write.offset());
  }
  file.Write(write.data());
  if (write.last()) file.Sync();
  file.Close();
  if (write.last()) SyncDirectory(directory);
}

PendingUpload LocalCommitter::BeginUpload(const pb::JobPlan& /*plan*/,
                                          const std::string& /*name*/) const {
  throw Error(ErrorKind::kBadInput, "cannot begin an upload: the job's output is not in S3");
}

void LocalCommitter::AbortUpload(const PendingUpload& /*upload*/) const {}

void LocalCommitter::VerifyAttempt(const pb::JobPlan& plan, uint64_t attempt,
                                   pb::TaskResult& result) const {
  const auto verify_file = [&](std::string_view name, pb::OutputFile& file) {
    file.set_version(WrittenFile{GetAttemptPath(plan, attempt) / name, file}.Verify());
  };
  if (result.has_checkpoint()) verify_file(kCheckpointName, *result.mutable_checkpoint());
  for (pb::OutputFile& file : *result.mutable_files())
    verify_file(ValidateFileName(file.name()), file);
}

void LocalCommitter::Publish(const pb::JobPlan& plan, const CommittedTasks& committed_tasks) const {
  const StagedResult result(plan.staging(), plan.output());
  const std::optional<StagedResult> side = GetStagedSideOutput(plan);
  const bool overwrite = plan.spec().overwrite();
  try {
    if (!result.WasPublished()) {
      result.RollBack();  // A crash may have left the previous output partly moved.
      RunTestHook("publish", "start");
      StageMainOutput(plan, ListCommittedFiles(plan, committed_tasks, false), result);
      if (side) StageSideOutput(ListCommittedFiles(plan, committed_tasks, true), *side);
      RunTestHook("publish", "sealed");
      CheckMainDestination(plan);
      for (const pb::InputFile& file : plan.files()) {
        if (file.is_output())
          LocalFileSystem().Open(GetPinnedInput(plan, file), 0);  // Throws if it has changed.
      }
      // The side output is published first, since the main result may replace the only other copy
      // of its rows.
      if (side && !side->WasPublished()) {
        CheckSideDestination(plan);
        side->Publish(overwrite);
        RunTestHook("publish", "side");
      }
      if (side) SyncDirectory(side->destination().parent_path());
      result.Publish(overwrite);
      RunTestHook("publish", "moved");
    }
    // The user may have moved the output since a previous coordinator published it.
    if (PathExists(result.destination())) SyncDirectory(result.destination().parent_path());
  } catch (const std::exception& error) {
    try {
      result.RollBack();
      if (side) side->RollBack();
    } catch (const std::exception& rollback_error) {
      throw RollbackError(fmt::format(
          "{}; the rollback also failed: {}. Any earlier output is in {}{}", error.what(),
          rollback_error.what(), plan.staging(), side ? " or " + side->staging().native() : ""));
    }
    throw;
  }
}

void LocalCommitter::CleanUpJob(const pb::JobPlan& plan,
                                const std::vector<PendingUpload>& /*uploads*/,
                                const std::stop_token& /*stop*/) const {
  if (const auto side = GetStagedSideOutput(plan)) RemoveTree(side->staging());
  RemoveTree(plan.staging());
}

}  // namespace faro
