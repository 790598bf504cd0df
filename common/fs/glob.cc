#include "common/fs/glob.h"

#include <fnmatch.h>

#include <set>
#include <system_error>

#include "common/base/error.h"
#include "common/fs/file_system.h"

namespace faro {
namespace {

// Turns "a{b,c{d,e}}" into "ab", "acd" and "ace". Unbalanced and escaped braces are literal.
std::vector<std::string> ExpandBraces(const std::string& pattern) {
  std::vector<size_t> separators;  // The outermost opening brace, its commas and its closing brace.
  int depth = 0;
  for (size_t index = 0; index < pattern.size(); ++index) {
    const char c = pattern[index];
    if (c == '\\') ++index;
    if (c == '{') ++depth;
    if ((c == '{' || c == ',') && depth == 1) separators.push_back(index);
    if (c != '}' || depth == 0) continue;
    if (--depth > 0) continue;

    separators.push_back(index);
    std::vector<std::string> patterns;
    for (size_t i = 1; i < separators.size(); ++i) {
      const size_t start = separators[i - 1] + 1;
      patterns.append_range(ExpandBraces(pattern.substr(0, separators.front()) +
                                         pattern.substr(start, separators[i] - start) +
                                         pattern.substr(index + 1)));
    }
    return patterns;
  }
  return {pattern};
}

class GlobWalker {
 public:
  GlobWalker(fs::path working_directory, bool enable_globstar)
      : working_directory_(std::move(working_directory)), enable_globstar_(enable_globstar) {}

  // `directory` is empty or ends in a slash, and `pattern` is relative to it.
  void Walk(const std::string& directory, const std::string& pattern) {
    const size_t slash = pattern.find('/');
    const bool is_last = slash == std::string::npos;
    const std::string component = pattern.substr(0, slash);
    const std::string remainder = is_last ? "" : pattern.substr(slash + 1);
    if (enable_globstar_ && component == "**") {
      Walk(directory, is_last ? "*" : remainder);
      for (const std::string& name : MatchComponent(directory, "*")) {
        if (IsHiddenInDataset(name) || !fs::is_directory(GetStatus(directory + name))) continue;
        Walk(directory + name + "/", pattern);
      }
      return;
    }
    for (const std::string& name : MatchComponent(directory, component)) {
      if (!is_last) {
        Walk(directory + name + "/", remainder);
      } else if (fs::exists(GetStatus(directory + name))) {
        matches_.insert(directory + name);
      }
    }
  }

  const std::set<std::string>& matches() const { return matches_; }

 private:
  std::vector<std::string> MatchComponent(const std::string& directory,
                                          const std::string& component) const {
    if (component.find_first_of("*?[\\") == std::string::npos) return {component};
    std::vector<std::string> names;
    std::error_code error;
    for (fs::directory_iterator entry(working_directory_ / directory / ".", error);
         !error && entry != fs::directory_iterator(); entry.increment(error)) {
      std::string name = entry->path().filename();
      if (fnmatch(component.c_str(), name.c_str(), FNM_PERIOD) != 0) continue;
      names.push_back(std::move(name));
    }
    CheckError(directory, error);
    return names;
  }

  fs::file_status GetStatus(const std::string& path) const {
    std::error_code error;
    const fs::file_status status = fs::symlink_status(working_directory_ / path, error);
    CheckError(path, error);
    return status;
  }

  // Throws kBadInput for `error`, unless `path` does not exist and so is simply not a match.
  static void CheckError(const std::string& path, const std::error_code& error) {
    if (!error || error == std::errc::no_such_file_or_directory ||
        error == std::errc::not_a_directory) {
      return;
    }
    throw Error(ErrorKind::kBadInput, "{}: {}", path.empty() ? "." : path, error.message());
  }

  fs::path working_directory_;
  bool enable_globstar_;
  std::set<std::string> matches_;
};

}  // namespace

bool HasGlobstar(std::string_view pattern) { return fmt::format("/{}/", pattern).contains("/**/"); }

std::vector<std::string> ExpandGlob(const fs::path& working_directory, const std::string& pattern,
                                    bool enable_globstar) {
  GlobWalker walker(working_directory, enable_globstar);
  for (const std::string& alternative : ExpandBraces(pattern)) walker.Walk("", alternative);
  return {std::from_range, walker.matches()};
}

}  // namespace faro
