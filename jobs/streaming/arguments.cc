#include "jobs/streaming/arguments.h"

#include <absl/strings/str_split.h>

#include <algorithm>

#include "common/base/error.h"
#include "common/base/text.h"
#include "jobs/streaming/scripts.h"

namespace faro::streaming {
namespace {

constexpr const char* kUsage = R"(Hadoop's generic options, which come first:
  -D NAME=VALUE               A property; repeat it
  -conf FILE                  Properties in Hadoop's XML
  -files A,B#ALIAS            Files and directories for each task's working directory
  -archives A.tgz#ALIAS       Archives to unpack there
Hadoop's streaming options:
  -input PATH...              Files, directories or globs
  -output DIR                 A new directory for the parts
  -mapper COMMAND             Run without a shell, as are the next two
  -combiner COMMAND
  -reducer COMMAND            Or aggregate, or NONE
  -numReduceTasks N           Default 1; 0 is a map-only job
  -partitioner CLASS          HashPartitioner or KeyFieldBasedPartitioner
  -inputformat CLASS          TextInputFormat, KeyValueTextInputFormat or NLineInputFormat
  -outputformat CLASS         TextOutputFormat or NullOutputFormat
  -file PATH                  As -files; repeat it
  -cmdenv NAME=VALUE          A variable for the commands; repeat it
  -jobconf NAME=VALUE         As -D
  -io text|keyonlytext        The form of the commands' lines
  -lazyOutput                 Leave out empty parts
)";

enum class Kind { kGeneric, kValue, kValues, kFlag, kUnsupported };

Kind ClassifyOption(JobBase& job, const std::string& argument, const std::string& option) {
  static const std::map<Kind, std::set<std::string_view>> kOptions = {
      {Kind::kGeneric, {"D", "conf", "files", "archives", "fs", "jt"}},
      {Kind::kValue,
       {"output", "mapper", "combiner", "reducer", "numReduceTasks", "partitioner", "inputformat",
        "outputformat", "cmdenv", "jobconf", "io", "dfs"}},
      {Kind::kValues, {"input", "file"}},
      {Kind::kFlag, {"lazyOutput", "verbose", "debug"}},
      {Kind::kUnsupported,
       {"libjars", "tokenCacheFile", "background", "inputreader", "mapdebug", "reducedebug",
        "cacheFile", "cacheArchive", "additionalconfspec"}}};
  std::vector<std::string> known_options;
  for (const auto& [kind, names] : kOptions) {
    if (names.contains(option)) return kind;
    for (const std::string_view name : names) known_options.push_back(fmt::format("-{}", name));
  }
  job.RejectOption(argument, known_options);
  throw Error(ErrorKind::kUsage, "unknown option {}",
              QuoteText(argument));  // Only aborts the parsing.
}

// Parses PATH[#ALIAS], and returns the path and the file's name in a task.
std::pair<std::string, std::string> ParseFileSpec(std::string path) {
  const size_t alias_separator = path.rfind('#');
  const std::string alias =
      alias_separator == std::string::npos ? "" : path.substr(alias_separator + 1);
  path = path.substr(0, alias_separator);
  if (path.starts_with("file:")) path.erase(0, path.starts_with("file://") ? 7 : 5);
  if (const size_t colon = path.find("://"); colon != std::string::npos) {
    throw Error(ErrorKind::kUsage,
                "cannot ship {}: the scheme {} is not supported; use a local path", path,
                path.substr(0, colon));
  }
  while (path.size() > 1 && path.ends_with('/')) path.pop_back();
  return {path, alias.empty() ? std::filesystem::path(path).filename().native() : alias};
}

// Returns the distinct items of the comma-separated `lists`.
std::vector<std::string> SplitLists(const std::vector<std::string>& lists) {
  std::vector<std::string> items;
  for (const std::string& list : lists) {
    for (const auto item : absl::StrSplit(list, ',', absl::SkipEmpty())) {
      if (!std::ranges::contains(items, std::string(item))) items.emplace_back(item);
    }
  }
  return items;
}

bool IsFile(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored);
}

}  // namespace

Arguments::Arguments(JobBase& job) : job_(job) {
  job.options().usage = kUsage;
  ParseOptions(job.TakeArguments());
  ReadProperties();
  ShipFiles();
}

std::string Arguments::GetFirstValue(const std::string& option) const {
  const auto found = values_.find(option);
  return found == values_.end() || found->second.empty() ? "" : found->second.front();
}

std::vector<std::string> Arguments::PrepareCommand(const std::string& option) {
  std::vector<std::string> argv = SplitCommand(GetFirstValue(option));
  for (const std::string& path : GetValues("file")) {
    if (!argv.empty() && argv[0] == path) argv[0] = ParseFileSpec(path).second;
  }
  if (argv.empty()) return argv;
  const CodeArguments code = FindCodeArguments(argv);
  std::vector<size_t> files = code.scripts;
  // A local file named `sort` must not shadow the program of that name on PATH.
  if (!IsOnPath(argv[code.program])) files.push_back(code.program);
  for (size_t i = 0; i < argv.size(); ++i) {
    if (std::ranges::contains(files, i)) {
      argv[i] = ShipCode(argv[i], fmt::format(".faro/{}-{}", option, i));
    } else {
      WarnIfNotShipped(option, argv[i]);
    }
  }
  return argv;
}

bool Arguments::IsShipped(const std::filesystem::path& name) const {
  const std::filesystem::path path = name.lexically_normal();
  return !path.empty() && (shipped_.contains(*path.begin()) || shipped_code_.contains(path));
}

std::string Arguments::ShipCode(const std::string& argument,
                                const std::filesystem::path& fallback_directory) {
  const std::filesystem::path path = argument;
  const bool has_parent_component = std::ranges::count(path, "..") > 0;
  if (path.is_absolute() || (!has_parent_component && IsShipped(path))) return argument;
  const std::filesystem::path name =
      has_parent_component ? fallback_directory / path.filename() : path.lexically_normal();
  // `path` exists when the job is submitted, and `name` exists in a task.
  if (!IsFile(path) && !IsFile(name)) return argument;
  const std::string task_path = job_.SideFile(argument, name);
  shipped_code_.insert(name);
  return has_parent_component ? task_path : argument;
}

void Arguments::WarnIfNotShipped(const std::string& option, const std::string& argument) {
  const std::filesystem::path path = argument;
  if (path.is_absolute() || !IsFile(path) || IsShipped(path)) return;
  AddWarning(fmt::format(
      "-{} names the file {}, which its tasks will not see; {}", option, argument,
      shipped_.contains(path.filename()) ? "its name in a task is " + path.filename().native()
                                         : "ship it with -files"));
}

void Arguments::ParseOptions(const std::vector<std::string>& arguments) {
  const auto is_option = [](const std::string& argument) {
    return argument.size() > 1 && argument[0] == '-';
  };
  std::string first_streaming_option;
  for (auto next = arguments.begin(); next != arguments.end();) {
    const std::string& argument = *next++;
    if (!is_option(argument)) {
      throw Error(ErrorKind::kUsage, "unexpected argument {}; quote a command that has arguments",
                  QuoteText(argument));
    }
    const std::string option =
        argument.starts_with("-D") ? "D" : argument.substr(argument[1] == '-' ? 2 : 1);
    const Kind kind = ClassifyOption(job_, argument, option);
    if (kind == Kind::kUnsupported) throw Error(ErrorKind::kUsage, "{} is not supported", argument);
    if (kind == Kind::kGeneric && !first_streaming_option.empty()) {
      throw Error(ErrorKind::kUsage, "-{} is a generic option, and must come before {}", option,
                  first_streaming_option);
    }
    if (kind != Kind::kGeneric && first_streaming_option.empty()) first_streaming_option = argument;

    std::vector<std::string>& values = values_[option];
    if (kind == Kind::kFlag || (option == "D" && argument != "-D")) {
      values.push_back(argument.substr(2));
      continue;
    }
    if (next == arguments.end() || is_option(*next))
      throw Error(ErrorKind::kUsage, "{} needs a value", argument);
    static const std::set<std::string_view> kRepeatable = {"D",    "archives", "cmdenv", "conf",
                                                           "file", "files",    "input",  "jobconf"};
    if (!values.empty() && values.front() != *next && !kRepeatable.contains(option)) {
      throw Error(ErrorKind::kUsage, "{} is given twice, as {} and as {}; remove one", argument,
                  QuoteText(values.front()), QuoteText(*next));
    }
    do {
      values.push_back(*next++);
    } while (kind == Kind::kValues && next != arguments.end() && !is_option(*next));
  }
}

void Arguments::ReadProperties() {
  for (int conf_index = 0; const std::string& path : GetValues("conf")) {
    if (!properties.Load(
            job_.SideFile(ParseFileSpec(path).first, fmt::format(".faro/conf-{}", conf_index++)),
            "-conf " + path)) {
      throw Error(ErrorKind::kUsage,
                  "-conf {}: XInclude is not supported; give each included file its own -conf",
                  path);
    }
  }
  for (const char* option : {"D", "jobconf"}) {
    for (const std::string& setting : GetValues(option)) {
      const size_t equals = setting.find('=');
      if (equals == std::string::npos)
        throw Error(ErrorKind::kUsage, "-{} needs NAME=VALUE, not {}", option, QuoteText(setting));
      properties.Set(setting.substr(0, equals), setting.substr(equals + 1));
    }
  }
  const auto set_from_option = [&](const std::string& option, const std::string& property) {
    if (!GetFirstValue(option).empty()) properties.Set(property, GetFirstValue(option));
  };
  set_from_option("fs", "fs.defaultFS");
  set_from_option("dfs", "fs.defaultFS");
  set_from_option("partitioner", "mapred.partitioner.class");
  if (const auto reducers = job_.reducers())
    properties.Set("mapreduce.job.reduces", std::to_string(*reducers));
  set_from_option("numReduceTasks", "mapreduce.job.reduces");
  if (GetFirstValue("reducer") == "NONE") properties.Set("mapreduce.job.reduces", "0");
  for (const std::string stream : {"map.input", "map.output", "reduce.input", "reduce.output"})
    set_from_option("io", "stream." + stream);
}

void Arguments::ShipFiles() {
  std::vector<std::string> files = SplitLists(GetValues("files"));
  files.insert(files.end(), GetValues("file").begin(), GetValues("file").end());
  for (const std::string& file : files) {
    const auto [path, name] = ParseFileSpec(file);
    job_.SideFile(path, name);
    shipped_.insert(*std::filesystem::path(name.empty() ? "." : name).begin());
  }
  for (const std::string& archive : SplitLists(GetValues("archives"))) {
    const auto [path, name] = ParseFileSpec(archive);
    if (name.find('/') != std::string::npos || name == "." || name == ".." ||
        !shipped_.insert(name).second) {
      throw Error(ErrorKind::kUsage,
                  "-archives {}: the name {} is already used, or is not a plain file name", path,
                  QuoteText(name));
    }
    archives.push_back(
        {job_.SideFile(path, fmt::format(".faro/archive-{}", archives.size())), path, name});
  }
}

std::vector<std::string> SplitCommand(std::string_view command) {
  std::vector<std::string> argv(1);
  char quote = 0;
  for (const char c : command) {
    const bool is_quote = quote != 0 ? c == quote : c == '"' || c == '\'';
    if (is_quote) quote = quote != 0 ? '\0' : c;
    if (!is_quote && (c != ' ' || quote != 0)) {
      argv.back() += c;
    } else if (!argv.back().empty()) {
      argv.emplace_back();
    }
  }
  if (argv.back().empty()) argv.pop_back();
  return argv;
}

}  // namespace faro::streaming
