#include "common/output/destination.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <fstream>
#include <set>

#include "common/base/directory.h"
#include "common/base/error.h"
#include "common/ipc/proto_conversions.h"
#include "common/output/result_files.h"

namespace faro {
namespace {

Error MakeDestinationError(const std::string& name, std::string_view reason) {
  return {ErrorKind::kBadInput, "the output {} {}", name, reason};
}

void RequireOverwrite(const pb::JobPlan& plan, const std::string& name) {
  if (!plan.spec().overwrite())
    throw MakeDestinationError(name, "exists; choose another, or replace it with --overwrite");
}

// rename(2) fails with EBUSY for a mount point.
void CheckIsNotMountPoint(const fs::path& path, const std::string& name) {
  struct statx status{};
  if (statx(AT_FDCWD, path.c_str(), 0, 0, &status) != 0)
    throw MakeSystemError("examine", path.native());
  if ((status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0) {
    throw MakeDestinationError(
        name, "is a mount point, which cannot be replaced; give a path inside a mounted directory");
  }
}

void CheckFileDestination(const pb::JobPlan& plan, const fs::path& file, const std::string& name) {
  if (!PathExists(file)) return;
  if (!fs::is_regular_file(file))
    throw MakeDestinationError(name, "is not a regular file, so Faro will not replace it");
  CheckIsNotMountPoint(file, name);
  RequireOverwrite(plan, name);
}

// Returns the first entry of the directory that is not part of a job's result, or "" if there is
// none.
std::string FindUnexpectedEntry(const fs::path& directory) {
  const bool is_result = fs::is_regular_file(directory / kSuccessMarker);
  std::set<std::string> listed_names = {kSuccessMarker};
  std::ifstream marker;
  if (is_result) marker.open(directory / kSuccessMarker);
  for (std::string line; std::getline(marker, line);) listed_names.insert(line);
  const std::string job_tag = GetJobTag(directory / kSuccessMarker);
  for (const std::string& entry : ListDirectory(directory)) {
    const bool is_known =
        is_result && (listed_names.contains(entry) || IsPartName(entry) ||
                      (!job_tag.empty() && GetJobTag(directory / entry) == job_tag));
    if (!is_known || !fs::is_regular_file(fs::symlink_status(directory / entry))) return entry;
  }
  return "";
}

void CheckDirectoryDestination(const pb::JobPlan& plan, const fs::path& directory,
                               const std::string& name) {
  if (!PathExists(directory)) return;
  CheckIsNotMountPoint(directory, name);
  RequireOverwrite(plan, name);
  const auto make_overwrite_error = [&](std::string_view reason) {
    return MakeDestinationError(name,
                                fmt::format("{}, so --overwrite will not replace it", reason));
  };
  if (!fs::is_directory(directory)) throw make_overwrite_error("is not a directory");
  for (const pb::InputFile& file : plan.files()) {
    if (fs::weakly_canonical(file.path()).parent_path() == directory)
      throw make_overwrite_error("holds the input " + file.name());
  }
  if (const std::string unexpected_entry = FindUnexpectedEntry(directory);
      !unexpected_entry.empty())
    throw make_overwrite_error(
        fmt::format("holds {}, which is not part of a job's result", unexpected_entry));
}

}  // namespace

bool IsSingleFileOutput(const pb::JobPlan& plan) {
  return plan.spec().description().form() == pb::JobDescription::FILE &&
         plan.spec().output() != "-";
}

bool IsTemporaryPart(const pb::JobPlan& plan, uint32_t part) {
  return plan.spec().output() == "-" || (IsSingleFileOutput(plan) && part > 0);
}

bool HaveOverlappingOutputs(const pb::JobPlan& first_plan, const pb::JobPlan& second_plan) {
  for (const std::string& a : {first_plan.output(), first_plan.side_output()}) {
    for (const std::string& b : {second_plan.output(), second_plan.side_output()}) {
      if (a.empty() || b.empty()) continue;
      if (a == b || a.starts_with(b + "/") || b.starts_with(a + "/")) return true;
    }
  }
  return false;
}

InputFile GetPinnedInput(const pb::JobPlan& plan, const pb::InputFile& file) {
  InputFile input = FromProto(file);
  if (!plan.pins_input_identity()) input.identity = 0;
  return input;
}

void CheckMainDestination(const pb::JobPlan& plan) {
  if (IsSingleFileOutput(plan))
    return CheckFileDestination(plan, plan.output(), plan.spec().output());
  CheckDirectoryDestination(plan, plan.output(), plan.spec().output());
}

void CheckSideDestination(const pb::JobPlan& plan) {
  CheckFileDestination(plan, plan.side_output(), plan.spec().description().side_output());
}

}  // namespace faro
