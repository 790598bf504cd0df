// The -stat and -test commands, which report a path's attributes.

#include <unistd.h>

#include "common/base/bytes.h"
#include "shim/hadoop_fs/commands.h"
#include "shim/hadoop_fs/status_text.h"

namespace faro::hadoop_fs {
namespace {

std::string FormatEpochMilliseconds(const timespec& time) {
  return std::to_string(time.tv_sec * 1000 + time.tv_nsec / 1'000'000);
}

// Returns the value of the format directive %`letter`.
std::string FormatStatField(char letter, const Path& path, const struct stat& status) {
  constexpr uint64_t kLocalBlockSize = 32 * kMiB;
  switch (letter) {
    case 'a':
      return fmt::format("{:o}", status.st_mode & (ACCESSPERMS | S_ISVTX));
    case 'A':
      return FormatPermissions(status);
    case 'b':
      return std::to_string(status.st_size);
    case 'F':
      return S_ISDIR(status.st_mode) ? "directory" : "regular file";
    case 'g':
      return GetGroupName(status);
    case 'n':
      return path.absolute().filename();
    case 'o':
      return std::to_string(kLocalBlockSize);
    case 'r':
      return "1";
    case 'u':
      return GetOwnerName(status);
    case 'x':
      return FormatUtcTime(status.st_atim);
    case 'X':
      return FormatEpochMilliseconds(status.st_atim);
    case 'y':
      return FormatUtcTime(status.st_mtim);
    case 'Y':
      return FormatEpochMilliseconds(status.st_mtim);
    default:
      return {letter};
  }
}

bool EvaluateTest(char test, const Path& path) {
  std::error_code ignored;
  if (!fs::exists(path.absolute(), ignored)) return false;
  switch (test) {
    case 'd':
      return path.IsDirectory();
    case 'f':
      return !path.IsDirectory();
    case 's':
      return path.GetStatus().st_size > 0;
    case 'z':
      return path.GetStatus().st_size == 0;
    case 'r':
      return access(path.absolute().c_str(), R_OK) == 0;
    case 'w':
      return access(path.absolute().c_str(), W_OK) == 0;
    default:
      return true;
  }
}

}  // namespace

void RunStat(Invocation& call) {
  std::string format = "%y";
  if (call.operands.front().find('%') != std::string::npos) {
    format = call.operands.front();
    call.operands.erase(call.operands.begin());
  }
  if (call.operands.empty()) throw Error(ErrorKind::kUsage, "Not enough arguments: name a path");
  call.ForEachExistingPath(call.ExpandOperands(), [&](const Path& path) {
    const struct stat status = path.GetStatus();
    std::string line;
    for (size_t i = 0; i < format.size(); ++i) {
      if (format[i] != '%') {
        line += format[i];
      } else if (++i < format.size()) {
        line += FormatStatField(format[i], path, status);
      }
    }
    fmt::print("{}\n", line);
  });
}

void RunTest(Invocation& call) {
  std::string tests;
  for (const char test : std::string_view("defsrwz")) {
    if (call.HasFlag({'-', test})) tests += test;
  }
  if (tests.empty()) throw Error(ErrorKind::kUsage, "No test flag given");
  if (tests.size() > 1) throw Error(ErrorKind::kUsage, "Only one test flag is allowed");
  for (const Path& path : call.ExpandOperands()) {
    if (!EvaluateTest(tests.front(), path)) call.FailSilently();
  }
}

}  // namespace faro::hadoop_fs
