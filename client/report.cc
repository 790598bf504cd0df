#include "client/report.h"

#include <absl/strings/str_split.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "common/base/error.h"
#include "common/status/json.h"

namespace faro::client {

namespace {

// Whether `path` is a stream such as /dev/stderr, regardless of where it is redirected.
bool IsStream(const fs::path& path) {
  return path.parent_path() == "/dev" || path.parent_path() == "/dev/fd" || fs::is_other(path);
}

// Throws unless a report may be written to `path`.
bool ContainsEarlierReport(const fs::path& path) {
  if (path == "-") throw Error(ErrorKind::kUsage, "--report needs a file, such as /dev/stdout");
  const fs::path existing = fs::exists(path) ? path : fs::absolute(path).parent_path();
  if (access(existing.c_str(), W_OK) != 0) throw MakeSystemError("write the report", path.native());
  if (fs::is_directory(path)) throw MakeSystemError("write the report", path.native(), EISDIR);
  if (IsStream(path) || !fs::exists(path) || fs::is_empty(path)) return false;
  std::string prefix(kReportPrefix.size(), '\0');
  File::Open(path).Read(prefix);
  if (prefix != kReportPrefix) {
    throw Error(ErrorKind::kBadInput,
                "{} exists and is not a report, so --report will not replace it", path.native());
  }
  return true;
}

}  // namespace

void PrepareReportFile(const fs::path& path, std::span<const std::string> job_arguments) {
  const auto is_report_path = [&](const std::string& name) {
    std::error_code ignored;
    return fs::equivalent(name, path, ignored);
  };
  // Also matches the path inside NAME=PATH, PATH,PATH and file:PATH.
  const auto refers_to_report = [&](const std::string& argument) {
    const std::vector<std::string> tokens = absl::StrSplit(argument, absl::ByAnyChar("=,:"));
    return is_report_path(argument) || std::ranges::any_of(tokens, is_report_path);
  };
  if (ContainsEarlierReport(path) && std::ranges::none_of(job_arguments, refers_to_report))
    fs::resize_file(path, 0);
}

void WriteReport(const fs::path& path, const pb::JobStatus& job) {
  PrepareReportFile(path);  // The job may have written there meanwhile.
  if (!(std::ofstream(path, std::ios::app) << ToReport(job) << std::flush))
    throw MakeSystemError("write the report", path.native());
}

}  // namespace faro::client
