#include "jobs/streaming/properties.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include <algorithm>
#include <pugixml.hpp>

#include "common/base/error.h"
#include "common/base/machine.h"
#include "common/base/text.h"

namespace faro::streaming {
namespace {

std::string ResolveDeprecatedName(const std::string& name) {
  static const std::map<std::string_view, std::string_view> kRenamed = {
      {"dfs.block.size", "dfs.blocksize"},
      {"fs.default.name", "fs.defaultFS"},
      {"io.sort.mb", "mapreduce.task.io.sort.mb"},
      {"key.value.separator.in.input.line",
       "mapreduce.input.keyvaluelinerecordreader.key.value.separator"},
      {"map.output.key.field.separator", "mapreduce.map.output.key.field.separator"},
      {"mapred.cache.archives", "mapreduce.job.cache.archives"},
      {"mapred.cache.files", "mapreduce.job.cache.files"},
      {"mapred.compress.map.output", "mapreduce.map.output.compress"},
      {"mapred.input.dir.recursive", "mapreduce.input.fileinputformat.input.dir.recursive"},
      {"mapred.input.pathFilter.class", "mapreduce.input.pathFilter.class"},
      {"mapred.job.name", "mapreduce.job.name"},
      {"mapred.job.queue.name", "mapreduce.job.queuename"},
      {"mapred.line.input.format.linespermap", "mapreduce.input.lineinputformat.linespermap"},
      {"mapred.linerecordreader.maxlength", "mapreduce.input.linerecordreader.line.maxlength"},
      {"mapred.map.max.attempts", "mapreduce.map.maxattempts"},
      {"mapred.map.task.debug.script", "mapreduce.map.debug.script"},
      {"mapred.map.tasks", "mapreduce.job.maps"},
      {"mapred.map.tasks.speculative.execution", "mapreduce.map.speculative"},
      {"mapred.max.map.failures.percent", "mapreduce.map.failures.maxpercent"},
      {"mapred.max.reduce.failures.percent", "mapreduce.reduce.failures.maxpercent"},
      {"mapred.max.split.size", "mapreduce.input.fileinputformat.split.maxsize"},
      {"mapred.min.split.size", "mapreduce.input.fileinputformat.split.minsize"},
      {"mapred.output.compress", "mapreduce.output.fileoutputformat.compress"},
      {"mapred.output.compression.codec", "mapreduce.output.fileoutputformat.compress.codec"},
      {"mapred.output.key.comparator.class", "mapreduce.job.output.key.comparator.class"},
      {"mapred.output.value.groupfn.class", "mapreduce.job.output.group.comparator.class"},
      {"mapred.reduce.max.attempts", "mapreduce.reduce.maxattempts"},
      {"mapred.reduce.task.debug.script", "mapreduce.reduce.debug.script"},
      {"mapred.reduce.tasks", "mapreduce.job.reduces"},
      {"mapred.reduce.tasks.speculative.execution", "mapreduce.reduce.speculative"},
      {"mapred.skip.map.max.skip.records", "mapreduce.map.skip.maxrecords"},
      {"mapred.skip.reduce.max.skip.groups", "mapreduce.reduce.skip.maxgroups"},
      {"mapred.task.timeout", "mapreduce.task.timeout"},
      {"mapred.text.key.comparator.options", "mapreduce.partition.keycomparator.options"},
      {"mapred.text.key.partitioner.options", "mapreduce.partition.keypartitioner.options"},
      {"mapred.textoutputformat.separator", "mapreduce.output.textoutputformat.separator"},
  };
  const auto found = kRenamed.find(name);
  return found == kRenamed.end() ? name : std::string(found->second);
}

// Returns the value of ${name} from Java's system properties or the environment.
std::string GetSystemProperty(const std::string& name) {
  if (name == "user.name") return GetEnvironmentVariable("USER");
  if (name == "user.home") return GetEnvironmentVariable("HOME");
  return name.starts_with("env.") ? GetEnvironmentVariable(&name[4]) : "";
}

}  // namespace

void Properties::Set(const std::string& name, const std::string& value) {
  values_[ResolveDeprecatedName(std::string(TrimWhitespace(name)))] = value;
}

bool Properties::Load(const std::string& path, const std::string& name) {
  pugi::xml_document document;
  const pugi::xml_parse_result result =
      document.load_file(path.c_str(), pugi::parse_default | pugi::parse_ws_pcdata_single);
  const pugi::xml_node root = document.child("configuration");
  if (!result || !root) {
    throw Error(ErrorKind::kUsage, "{}: {}", name,
                result ? "the file has no <configuration> element" : result.description());
  }
  for (const pugi::xml_node property : root.children("property")) {
    const auto get_field = [&](const char* field_name) {
      return property.attribute(field_name).as_string(property.child_value(field_name));
    };
    if (*get_field("value") != 0) Set(get_field("name"), get_field("value"));
  }
  return !root.find_node(
      [](pugi::xml_node node) { return std::string_view(node.name()).ends_with(":include"); });
}

std::optional<std::string> Properties::Find(const std::string& name) const {
  const auto found = values_.find(name);
  if (found == values_.end()) return {};
  constexpr int kMaxExpansions = 20;
  std::string text = found->second;
  for (int expansions = 0; expansions < kMaxExpansions; ++expansions) {
    const size_t close = text.find('}', text.find("${"));
    if (close == std::string::npos) return text;
    const size_t open = text.rfind("${", close);
    const std::string referenced_name = text.substr(open + 2, close - open - 2);
    const auto referenced_entry = values_.find(ResolveDeprecatedName(referenced_name));
    const std::string value = referenced_entry != values_.end()
                                  ? referenced_entry->second
                                  : GetSystemProperty(referenced_name);
    if (value.empty() || referenced_name == name) return text;
    text.replace(open, close + 1 - open, value);
  }
  throw Error(ErrorKind::kUsage, "{} needs more than {} expansions of ${{...}}", name,
              kMaxExpansions);
}

std::string Properties::GetString(const std::string& name, const std::string& fallback) const {
  const std::string text = Find(name).value_or("");
  return text.empty() ? fallback : text;
}

std::string Properties::GetSeparator(const std::string& name, const std::string& fallback) const {
  const std::optional<std::string> text = Find(name);
  if (!text) return fallback;
  if (text->empty() || (text->starts_with('\\') && absl::ascii_isalnum((*text)[1]))) {
    throw Error(ErrorKind::kUsage,
                R"({0}={1} is {2}; give the character itself in quotes, as in bash's {0}=$'\t')",
                name, *text, text->empty() ? "empty" : "an escape sequence, which is not decoded");
  }
  return *text;
}

std::string Properties::GetTrimmed(const std::string& name, const std::string& fallback) const {
  return std::string(TrimWhitespace(GetString(name, fallback)));
}

int64_t Properties::GetInteger(const std::string& name, int64_t fallback, int64_t min_value,
                               int64_t max_value) const {
  const std::optional<std::string> text = Find(name);
  if (!text) return fallback;
  if (int64_t number = 0;
      absl::SimpleAtoi(*text, &number) && number >= min_value && number <= max_value)
    return number;
  throw Error(ErrorKind::kUsage, "{}: {} is not an integer from {} to {}", name, QuoteText(*text),
              min_value, max_value);
}

bool Properties::GetBoolean(const std::string& name, bool fallback) const {
  const std::string value = absl::AsciiStrToLower(GetTrimmed(name));
  if (value.empty()) return fallback;
  if (value != "true" && value != "false")
    throw Error(ErrorKind::kUsage, "{}: {} is neither true nor false", name,
                QuoteText(GetTrimmed(name)));
  return value == "true";
}

std::map<std::string, std::string> Properties::FindWithPrefix(const std::string& prefix) const {
  std::map<std::string, std::string> matches;
  for (const auto& [name, unexpanded] : values_) {
    if (name.starts_with(prefix)) matches[name.substr(prefix.size())] = *Find(name);
  }
  return matches;
}

std::map<std::string, std::string> Properties::ToEnvironment() const {
  std::map<std::string, std::string> variables;
  for (const auto& [name, unexpanded] : values_) {
    std::string variable = name;
    std::ranges::replace_if(variable, [](unsigned char c) { return !absl::ascii_isalnum(c); }, '_');
    variables[variable] = *Find(name);
  }
  return variables;
}

}  // namespace faro::streaming
