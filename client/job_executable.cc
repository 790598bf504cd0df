#include "client/job_executable.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <sstream>

#include "common/base/directory.h"
#include "common/base/error.h"
#include "common/base/machine.h"
#include "common/base/text.h"
#include "common/ipc/job_process.h"

namespace faro::client {
namespace {

fs::path GetBundledJobDirectory() { return GetInstallPrefix() / "libexec/faro"; }

bool IsExecutableFile(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

// Searches the file for the job marker, since running another program with the job's arguments
// could be harmful.
void CheckIsJob(const fs::path& executable) {
  const File file = File::Open(executable);
  std::string content(4, '\0');
  file.Read(content);
  if (content == "\177ELF") content += file.ReadToEnd();
  if (!content.contains(kJobMarkerPrefix)) {
    throw Error(ErrorKind::kBadInput, "{} is not a Faro job: it does not call Run() of faro::job",
                executable.native());
  }
  if (!content.contains(kJobMarker)) {
    throw Error(ErrorKind::kBadInput,
                "{} was built for another version of the job protocol; rebuild it with this Faro",
                executable.native());
  }
}

}  // namespace

std::vector<std::string> ListBundledJobs() { return ListDirectory(GetBundledJobDirectory()); }

fs::path ExtractJobExecutable(std::vector<std::string>& arguments) {
  const std::vector<std::string> bundled = ListBundledJobs();
  // An argument after one of the job's own options may be that option's value.
  for (auto argument = arguments.begin(); argument != arguments.end(); ++argument) {
    if (argument->starts_with("--")) continue;
    const fs::path path = std::ranges::contains(bundled, *argument)
                              ? GetBundledJobDirectory() / *argument
                              : fs::path(*argument);
    if (IsExecutableFile(path)) {
      arguments.erase(argument);
      CheckIsJob(path);
      return fs::absolute(path);
    }
    if (argument != arguments.begin() && argument[-1].starts_with("--")) continue;
    if (argument->contains('/')) {
      throw Error(ErrorKind::kBadInput, "{} is not a Faro job: there is no such executable file",
                  *argument);
    }
    throw Error(ErrorKind::kUsage,
                "there is no job {}{}; give the path of a job's executable, or one of: {}",
                QuoteText(*argument), FormatSuggestion(*argument, bundled),
                fmt::join(bundled, ", "));
  }
  throw Error(ErrorKind::kUsage, "name a job: the path of a job's executable, or one of: {}",
              fmt::join(bundled, ", "));
}

pb::JobDescription DescribeJob(const fs::path& executable,
                               const std::vector<std::string>& arguments,
                               const std::vector<std::string>& client_options) {
  ProcessOptions process{.arguments = {executable}};
  process.arguments.insert(process.arguments.end(), arguments.begin(), arguments.end());
  pb::JobRequest request;
  request.mutable_describe()->mutable_client_options()->Assign(client_options.begin(),
                                                               client_options.end());
  const JobOutcome outcome = RunJobProcess(std::move(process), request, {}, {});
  if (outcome.reply.has_description()) return outcome.reply.description();

  const pb::Failure& failure = outcome.reply.failure();
  if (failure.kind() == pb::Failure::USAGE) throw Error(ErrorKind::kUsage, "{}", failure.message());
  throw Error(ErrorKind::kBadInput, "{}: {}{}{}", executable.filename().native(), failure.message(),
              outcome.log.empty() ? "" : "\n", outcome.log);
}

std::set<std::string> ListJobOptions(const fs::path& executable) {
  std::istringstream lines(DescribeJob(executable, {"--help"}, {}).options_help());
  std::set<std::string> options;
  for (std::string first_word, rest; lines >> first_word; std::getline(lines, rest))
    options.insert(first_word);
  return options;
}

}  // namespace faro::client
