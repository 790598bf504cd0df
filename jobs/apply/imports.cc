#include "jobs/apply/imports.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <string>
#include <vector>

namespace faro::apply {
namespace {

// Of "a.b as c", that is "a".
std::string TopName(absl::string_view text) {
  text = absl::StripLeadingAsciiWhitespace(text);
  return std::string(text.substr(0, text.find_first_of(". \t#/")));
}

// A line of a string may look like a statement too. At worst, one more module is shipped.
std::vector<std::string> ImportedNames(const fs::path& file) {
  const std::string source = absl::StrReplaceAll(
      File::Open(file).ReadToEnd(), {{"\xEF\xBB\xBF", ""}, {"\\\r\n", " "}, {"\\\n", " "}});
  std::vector<std::string> names;
  for (absl::string_view statement : absl::StrSplit(source, absl::ByAnyChar("\r\n;:"))) {
    statement = absl::StripAsciiWhitespace(statement);
    if (absl::ConsumePrefix(&statement, "lazy ")) {  // Since Python 3.15.
      statement = absl::StripLeadingAsciiWhitespace(statement);
    }
    if (absl::ConsumePrefix(&statement, "from ")) {
      names.push_back(TopName(statement));
    } else if (absl::ConsumePrefix(&statement, "import ")) {
      for (const absl::string_view each : absl::StrSplit(statement, ',')) {
        names.push_back(TopName(each));
      }
    }
  }
  std::erase(names, "");  // A relative import stays inside its package.
  return names;
}

std::vector<fs::path> FilesOfModule(const fs::path& directory, const std::string& name) {
  std::error_code ignored;
  if (const fs::path file = directory / (name + ".py"); fs::is_regular_file(file, ignored)) {
    return {file};
  }
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(
           directory / name, fs::directory_options::skip_permission_denied, ignored)) {
    const fs::path extension = entry.path().extension();
    if ((extension == ".py" || extension == ".so") && entry.is_regular_file(ignored)) {
      files.push_back(entry.path());
    }
  }
  return files;
}

}  // namespace

std::set<fs::path> ModulesBeside(const fs::path& file) {
  std::error_code ignored;
  if (!fs::is_regular_file(file, ignored)) return {};  // The client says so.

  const fs::path directory = fs::absolute(file).parent_path();
  std::set<std::string> names;
  std::set<fs::path> modules;
  for (std::vector<fs::path> unread = {file}; !unread.empty();) {
    const fs::path importer = std::move(unread.back());
    unread.pop_back();
    for (const std::string& name : ImportedNames(importer)) {
      if (!names.insert(name).second) continue;
      for (const fs::path& module : FilesOfModule(directory, name)) {
        modules.insert(module.lexically_relative(directory));
        if (module.extension() == ".py") unread.push_back(module);
      }
    }
  }
  return modules;
}

}  // namespace faro::apply
