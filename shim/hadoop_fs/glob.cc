#include "shim/hadoop_fs/glob.h"

#include <fnmatch.h>

#include <algorithm>
#include <optional>

namespace faro::hadoop_fs {
namespace {

constexpr size_t kNotFound = std::string_view::npos;

size_t FindUnescaped(std::string_view text, std::string_view characters, size_t start_index = 0) {
  for (size_t index = start_index; index < text.size(); ++index) {
    if (text[index] == '\\') {
      ++index;
    } else if (characters.contains(text[index])) {
      return index;
    }
  }
  return kNotFound;
}

std::string UnescapeGlob(std::string text) {
  for (size_t index = 0; index + 1 < text.size(); ++index) {
    if (text[index] == '\\') text.erase(index, 1);
  }
  return text;
}

// Returns the index of the next of `characters` that is neither escaped nor within [...].
size_t FindOutsideSets(const std::string& glob, const std::string& characters, size_t start_index) {
  size_t index = FindUnescaped(glob, characters + "[", start_index);
  while (index != kNotFound && glob[index] == '[') {
    index = FindUnescaped(glob, "]", index);
    if (index == kNotFound)
      throw Error(ErrorKind::kBadInput, "Illegal file pattern: `{}' has an unclosed [", glob);
    index = FindUnescaped(glob, characters + "[", index);
  }
  return index;
}

// A {a,b} in a glob.
struct Group {
  size_t open = 0;
  size_t close = 0;
  std::vector<std::string> alternatives;
};

std::optional<Group> FindGroup(const std::string& glob, size_t start_index) {
  Group group{.open = FindOutsideSets(glob, "{", start_index)};
  if (group.open == kNotFound) return {};
  size_t start = group.open + 1;
  size_t index = group.open;
  for (int depth = 1; depth > 0;) {
    index = FindOutsideSets(glob, "{,}", index + 1);
    if (index == kNotFound)
      throw Error(ErrorKind::kBadInput, "Illegal file pattern: `{}' has an unclosed {{", glob);
    if (glob[index] == '{') ++depth;
    if (glob[index] == '}') --depth;
    if (depth == 0 || (depth == 1 && glob[index] == ',')) {
      group.alternatives.push_back(glob.substr(start, index - start));
      start = index + 1;
    }
  }
  group.close = index;
  return group;
}

enum class Groups { kAll, kWithSlash };

// Expands the groups that `selected_groups` specifies, and adds one glob per alternative to
// `globs`.
void ExpandBraces(const std::string& glob, Groups selected_groups,
                  std::vector<std::string>& globs) {
  for (auto group = FindGroup(glob, 0); group; group = FindGroup(glob, group->close)) {
    if (selected_groups == Groups::kWithSlash && glob.find('/', group->open) > group->close)
      continue;
    for (const std::string& alternative : group->alternatives)
      ExpandBraces(glob.substr(0, group->open) + alternative + glob.substr(group->close + 1),
                   selected_groups, globs);
    return;
  }
  globs.push_back(glob);
}

// Groups are matched against the directory's entry names, so that out/{a,} never matches out/
// itself.
void AddMatchingChildren(const Path& directory, const std::string& glob,
                         std::vector<Path>& matches) {
  if (!IsGlob(glob)) {
    if (const Path child = directory.GetChild(UnescapeGlob(glob)); child.Exists())
      matches.push_back(child);
    return;
  }
  std::vector<std::string> alternatives;
  ExpandBraces(glob, Groups::kAll, alternatives);
  for (const Path& child : directory.ListChildren()) {
    const auto matches_child = [&](const std::string& alternative) {
      return fnmatch(alternative.c_str(), child.absolute().filename().c_str(), 0) == 0;
    };
    if (std::ranges::any_of(alternatives, matches_child)) matches.push_back(child);
  }
}

std::vector<Path> MatchComponents(const Path& start, const fs::path& glob) {
  std::vector<Path> found = {start};
  for (const fs::path& name : glob.lexically_normal().relative_path()) {
    if (name.empty()) continue;
    std::vector<Path> child_matches;
    for (const Path& path : found) {
      if (path.IsDirectory()) AddMatchingChildren(path, name, child_matches);
    }
    found = std::move(child_matches);
  }
  return found;
}

}  // namespace

bool IsGlob(std::string_view text) { return FindUnescaped(text, "*?[{") != kNotFound; }

std::vector<Path> MatchGlob(const std::string& glob) {
  std::vector<std::string> globs;
  ExpandBraces(StripScheme(glob), Groups::kWithSlash, globs);
  const Path root(glob.starts_with("file:/") ? "file:/" : "/");
  std::vector<Path> matches;
  for (const std::string& expanded_glob : globs) {
    if (expanded_glob.empty()) continue;
    const std::vector<Path> found =
        MatchComponents(expanded_glob.starts_with('/') ? root : Path("."), expanded_glob);
    matches.insert(matches.end(), found.begin(), found.end());
  }
  const auto get_sort_key = [](const Path& path) { return path.absolute().native(); };
  std::ranges::sort(matches, {}, get_sort_key);
  matches.erase(std::ranges::unique(matches, {}, get_sort_key).begin(), matches.end());
  return matches;
}

}  // namespace faro::hadoop_fs
