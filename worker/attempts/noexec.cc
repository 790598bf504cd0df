#include "worker/attempts/noexec.h"

#include <sys/statvfs.h>

#include <array>

#include "common/base/directory.h"
#include "common/base/error.h"
#include "common/base/machine.h"
#include "worker/attempts/build_id.h"

namespace faro::worker {
namespace {

constexpr std::string_view kNoexecHint =
    "give --scratch a directory on another disk, or remount this one with exec";

// The shell's errors for a program that it cannot execute, and the dynamic loader's for a library.
constexpr std::array<std::string_view, 3> kNoexecErrorPatterns = {"Permission denied", "status 126",
                                                                  "failed to map segment"};

bool IsNoexec(const fs::path& path) {
  struct statvfs disk{};
  return statvfs(path.c_str(), &disk) == 0 && (disk.f_flag & ST_NOEXEC) != 0;
}

}  // namespace

fs::path FindRunnableProgram(const fs::path& uploaded) {
  if (!IsNoexec(uploaded)) return uploaded;
  const fs::path bundled = GetInstallPrefix() / "libexec/faro";
  if (const std::string id = ReadBuildId(uploaded); !id.empty() && PathExists(bundled)) {
    for (const std::string& name : ListDirectory(bundled)) {
      if (fs::is_regular_file(bundled / name) && ReadBuildId(bundled / name) == id) {
        return bundled / name;
      }
    }
  }
  throw Error(ErrorKind::kHost,
              "cannot start the job: the disk of {} is mounted noexec, where only the bundled jobs "
              "of the worker's own build of Faro can run; {}",
              uploaded.parent_path().native(), kNoexecHint);
}

void AppendNoexecHint(const fs::path& working_directory, JobOutcome& outcome) {
  if (!outcome.reply.has_failure() || !IsNoexec(working_directory)) return;
  std::string& message = *outcome.reply.mutable_failure()->mutable_message();
  for (const std::string_view pattern : kNoexecErrorPatterns) {
    if (!message.contains(pattern) && !outcome.log.contains(pattern)) {
      continue;
    }
    message += fmt::format(
        "\nThe scratch disk is mounted noexec, so a shipped file cannot run by itself. Put a "
        "script's interpreter before it, as in `python3 map.py`, or {}",
        kNoexecHint);
    return;
  }
}

}  // namespace faro::worker
