#include "common/fs/s3/s3_file_system.h"

#include <fnmatch.h>

#include <algorithm>

#include "common/base/bytes.h"
#include "common/base/error.h"
#include "common/base/file.h"
#include "common/fs/glob.h"
#include "common/fs/s3/client.h"
#include "common/fs/s3/table_format_checker.h"

namespace faro::s3 {
namespace {

// Converts {a,b} to fnmatch's @(a|b), and escapes the parentheses and bars in `glob`.
std::string ConvertToExtendedPattern(const std::string& glob) {
  std::string pattern;
  int depth = 0;
  for (const char c : glob) {
    if (c == '(' || c == ')' || c == '|') pattern += '\\';
    if (c == '{') {
      ++depth;
      pattern += "@(";
    } else if (c == '}' && depth > 0) {
      --depth;
      pattern += ')';
    } else {
      pattern += c == ',' && depth > 0 ? '|' : c;
    }
  }
  return pattern;
}

// As fnmatch, but a component ** also matches zero or more directories that are not hidden.
bool MatchesRecursively(const std::string& pattern, const std::string& path) {
  const size_t pattern_slash = pattern.find('/');
  const size_t path_slash = path.find('/');
  const std::string component = pattern.substr(0, pattern_slash);
  const std::string name = path.substr(0, path_slash);
  const bool is_last_component = pattern_slash == std::string::npos;
  const bool is_last_name = path_slash == std::string::npos;
  if (component == "**") {
    return MatchesRecursively(is_last_component ? "*" : pattern.substr(pattern_slash + 1), path) ||
           (!is_last_name && !IsHiddenInDataset(name) &&
            MatchesRecursively(pattern, path.substr(path_slash + 1)));
  }
  if (fnmatch(component.c_str(), name.c_str(), FNM_EXTMATCH) != 0) return false;
  if (is_last_component || is_last_name) return is_last_component && is_last_name;
  return MatchesRecursively(pattern.substr(pattern_slash + 1), path.substr(path_slash + 1));
}

// Returns `url` or else its innermost directory that matches the recursive glob, if any does.
std::optional<std::string> FindRecursiveMatch(const std::string& pattern, std::string url) {
  while (!MatchesRecursively(pattern, url)) {
    if (MatchesEveryName(pattern) || !url.contains('/')) return std::nullopt;
    url.resize(url.rfind('/'));
  }
  return url;
}

class ObjectSource final : public Source {
 public:
  ObjectSource(ReadAhead& reader, InputFile file, uint64_t offset)
      : reader_(reader), file_(std::move(file)), offset_(offset) {}

  size_t Read(std::span<char> buffer) override {
    if (offset_ >= file_.size) return 0;
    const uint64_t length = std::min({buffer.size(), file_.size - offset_, kGiB});
    reader_.Read(file_, offset_, buffer.first(length));
    offset_ += length;
    return length;
  }

 private:
  ReadAhead& reader_;
  InputFile file_;
  uint64_t offset_;
};

// Calls `visit`, in order, on a superset of the objects that `pattern` matches. A literal name does
// not list keys that merely have it as a prefix, and with a trailing slash it matches only a
// directory.
void VisitCandidates(const Client& client, const std::string& pattern, bool is_directory,
                     const std::function<void(const Object&)>& visit) {
  if (const size_t wildcard = pattern.find_first_of(kGlobCharacters); wildcard != std::string::npos)
    return client.List(pattern.substr(0, wildcard), visit);
  if (is_directory || SplitUrl(pattern).second.empty()) return client.List(pattern + "/", visit);
  // A policy may allow just the object, or just the directory.
  std::optional<Object> object;
  try {
    object = client.Find(pattern);
  } catch (const ForbiddenError&) {
    return client.List(pattern + "/", visit);
  }
  if (object) visit(*object);
  try {
    client.List(pattern + "/", visit);
  } catch (const ForbiddenError&) {
    if (!object || object->size == 0) throw;  // Some tools mark a directory with an empty object.
  }
}

// Consoles mark a directory with NAME/, and EMR and Glue with an empty NAME_$folder$.
bool IsDirectoryMarker(const Object& object) {
  return object.url.ends_with('/') || (object.size == 0 && object.url.ends_with("_$folder$"));
}

// Returns the number of partition directories in `relative_path`, which is an object's path below
// the input `directory`, or nullopt if `rules` exclude the object.
std::optional<uint32_t> ComputePartitionDepth(std::string directory, const fs::path& relative_path,
                                              const ListRules& rules) {
  uint32_t partition_depth = 0;
  for (const fs::path& name : relative_path.parent_path()) {
    directory += "/" + name.native();
    if (rules.IsHiddenName(name) || !rules.ShouldReadSubdirectory(directory)) return std::nullopt;
    if (rules.IsPartition(directory)) ++partition_depth;
  }
  if (rules.IsHiddenName(relative_path.filename())) return std::nullopt;
  return partition_depth;
}

}  // namespace

std::vector<InputFile> S3FileSystem::List(const std::string& input_pattern,
                                          const ListRules& rules) {
  std::string pattern = input_pattern;
  while (pattern.ends_with('/') && !pattern.ends_with("://")) pattern.pop_back();
  const std::string extended = ConvertToExtendedPattern(pattern);
  const auto depth = std::ranges::count(pattern, '/');

  const Client client(stop_);
  TableFormatChecker checker(client);
  std::vector<std::pair<Object, std::string>> matches;  // With the part of the URL that matches.
  VisitCandidates(client, pattern, input_pattern.ends_with('/'), [&](const Object& object) {
    checker.RecordObject(object.url);
    size_t end = 0;
    for (int slashes = 0; slashes <= depth && end != std::string::npos; ++slashes) {
      end = object.url.find('/', end + 1);
    }
    std::optional<std::string> matched_prefix = object.url.substr(0, end);
    if (matched_prefix != pattern) {
      if (rules.IsRecursiveGlob(pattern)) {
        matched_prefix = FindRecursiveMatch(extended, object.url);
      } else if (fnmatch(extended.c_str(), matched_prefix->c_str(), FNM_PATHNAME | FNM_EXTMATCH) !=
                 0) {
        return;
      }
      if (!matched_prefix ||
          rules.IsHiddenName(matched_prefix->substr(matched_prefix->rfind('/') + 1)))
        return;
    }
    matches.emplace_back(object, *matched_prefix);
  });
  if (matches.empty()) throw Error(ErrorKind::kBadInput, "{}: no object matches", pattern);
  for (const auto& [object, matched_prefix] : matches) {
    if (object.url != pattern) checker.CheckObject(object.url, pattern);
  }

  std::vector<InputFile> files;
  for (const auto& [object, matched_prefix] : matches) {
    if (IsDirectoryMarker(object)) continue;
    const bool is_object = matched_prefix == object.url;
    std::optional<uint32_t> partition_depth = ComputePartitionDepth(
        matched_prefix, is_object ? "" : object.url.substr(matched_prefix.size() + 1), rules);
    if (!partition_depth) continue;
    if (matched_prefix != pattern) {
      *partition_depth += rules.CountMatchedPartitions(
          pattern,
          is_object ? matched_prefix.substr(0, matched_prefix.rfind('/')) : matched_prefix);
    }
    files.push_back({.path = object.url,
                     .name = object.url,
                     .size = object.size,
                     .etag = object.etag,
                     .partition_depth = *partition_depth});
  }
  return files;
}

std::unique_ptr<Source> S3FileSystem::Open(const InputFile& file, uint64_t offset) {
  return std::make_unique<ObjectSource>(reader_, file, offset);
}

std::unique_ptr<Sink> S3FileSystem::Create(const std::string& path) {
  return uploader_.Create(fs::path(path).filename());
}

}  // namespace faro::s3
