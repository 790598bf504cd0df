#include "client/new_job.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <map>
#include <set>

#include "client/console.h"
#include "common/base/directory.h"
#include "common/base/error.h"
#include "common/base/machine.h"
#include "common/base/text.h"

namespace faro::client {
namespace {

const std::map<std::string_view, const char*> kFiles = {
#include "job_template.inc"
};

std::string QuoteForShell(const std::string& text) {
  const bool is_plain = std::ranges::all_of(
      text, [](char c) { return absl::ascii_isalnum(c) || std::string_view("/._-").contains(c); });
  return is_plain ? text : fmt::format("'{}'", absl::StrReplaceAll(text, {{"'", R"('\'')"}}));
}

}  // namespace

void RunNewCommand(const fs::path& directory) {
  const std::string name = (directory / "").parent_path().filename();
  const auto is_allowed = [](char c) { return absl::ascii_isalnum(c) || c == '-' || c == '_'; };
  if (name.empty() || name[0] == '-' || !std::ranges::all_of(name, is_allowed)) {
    throw Error(ErrorKind::kUsage, "{} is not a valid job name: use letters, digits, - and _",
                QuoteText(name));
  }
  if (std::set<std::string>{"all", "clean", "help", "install", "package", "test"}.contains(name)) {
    throw Error(ErrorKind::kUsage, "the name {} is reserved by CMake; choose another", name);
  }
  if (fs::exists(directory) && !(fs::is_directory(directory) && fs::is_empty(directory))) {
    throw Error(ErrorKind::kBadInput, "{} exists; choose another name", directory.native());
  }
  MakeDirectories(fs::absolute(directory));
  for (const auto& [file, text] : kFiles)
    File::Create(directory / file).Write(absl::StrReplaceAll(text, {{"NAME_OF_JOB", name}}));
  WriteStdout(EscapeForTerminal(
      fmt::format("The job is in job.h. To build, test and run it:\n"
                  "  cd {}\n"
                  "  cmake -B build -DCMAKE_PREFIX_PATH={}\n"
                  "  cmake --build build\n"
                  "  ctest --test-dir build\n"
                  "  faro run build/{} scores.txt --output -\n",
                  QuoteForShell(directory), QuoteForShell(GetInstallPrefix()), name)));
}

}  // namespace faro::client
