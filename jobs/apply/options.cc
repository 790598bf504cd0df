#include "jobs/apply/options.h"

#include <algorithm>

#include "common/base/file.h"
#include "common/base/text.h"
#include "jobs/apply/imports.h"

namespace faro::apply {
namespace {

using Role = table::Use::Role;

// Reads FILE:FUNCTION, and ships the file with the modules that it needs.
void ReadFunction(JobBase& job, const std::string& text, Function& function) {
  const size_t colon = text.rfind(':');
  if (colon == std::string::npos || colon == 0 || colon + 1 == text.size()) {
    return job.RejectParam("python",
                           QuoteText(text) + " is not FILE:FUNCTION, such as jobs.py:spend");
  }
  function.file = text.substr(0, colon);
  function.name = text.substr(colon + 1);
  function.shipped = job.SideFile(function.file);
  const fs::path directory = fs::path(function.file).parent_path();
  for (const fs::path& module : ModulesBeside(function.file))
    job.SideFile(directory / module, module);
}

bool IsBelowWorkingDirectory(const fs::path& path) {
  return path.is_relative() && *path.begin() != ".." && *path.begin() != ".";
}

}  // namespace

Options::Options(table::Command& command) : input(command.AddInput("")) {
  JobBase& job = command.job();
  ReadColumns(job);
  ReadCode(job);
  ReadFiles(job);
  command.ReadParts();
  debug = job.Param("debug", false, "");  // The client explains it.
  if (debug && !input.options().rejects.empty()) job.RejectParam("debug", "excludes --rejects");
}

void Options::ReadColumns(JobBase& job) {
  for (table::KeySpec& key :
       table::ReadColumns(job, "by", "COLUMN[:TYPE] whose values make the groups; repeat it")) {
    by.push_back(input.Add(Role::kKey, std::move(key)));
  }
  if (by.empty()) job.RejectParam("by", "is required: name the column that makes the groups");
  for (table::KeySpec& key :
       table::ReadColumns(job, "order", "COLUMN[:TYPE][:desc] that orders a group; repeat it")) {
    order.push_back(input.Add(Role::kKey, std::move(key)));
  }
  input.AddShown(table::ReadColumnList(job), table::Input::Rest::kValues);

  const table::InputOptions& given = input.options();
  for (const table::Condition& condition : given.conditions) input.AddCondition(condition);
  for (const table::InputOptions::TimeFormatOf& format : given.time_formats) {
    input.AddTimeFormat(format);
  }
  for (const table::KeySpec& type : given.types) {
    const bool is_of_input =
        type.position != 0 || std::ranges::any_of(input.uses(), [&](const table::Use& use) {
          return use.role != Role::kTyped && MayName(type.column, use.spec.column);
        });
    if (is_of_input) {
      input.Add(Role::kTyped, type);
    } else {
      loose_types.push_back(type);
    }
  }
}

void Options::ReadCode(JobBase& job) {
  const auto python = job.OptionalParam<std::string>(
      "python", "FILE:FUNCTION, which gets each group's key and rows, and yields dicts");
  const auto exec =
      job.OptionalParam<std::string>("exec", "A shell command that reads and prints CSV");
  if (python.has_value() == exec.has_value()) {
    job.RejectArguments("give one of --python FILE:FUNCTION and --exec 'COMMAND'");
  }

  Function given;
  const auto interpreter =
      job.OptionalParam<std::string>("interpreter", "The Python to run (default python3)");
  given.interpreter = interpreter.value_or("python3");
  given.takes_frames = job.Param("pandas", false, "The function gets and returns a DataFrame");
  for (const std::string& text :
       job.Params("param", "NAME=VALUE: a keyword for the function, as text; repeat it")) {
    const size_t equals = text.find('=');
    if (equals == std::string::npos || equals == 0) {
      job.RejectParam("param", QuoteText(text) + " is not NAME=VALUE");
    } else if (!given.params.emplace(text.substr(0, equals), text.substr(equals + 1)).second) {
      job.RejectParam("param", QuoteText(text.substr(0, equals)) + " is given twice");
    }
  }

  if (python) {
    ReadFunction(job, *python, given);
    function = std::move(given);
  } else if (interpreter || given.takes_frames || !given.params.empty()) {
    job.RejectArguments("--interpreter, --pandas and --param need --python");
  }
  shell_command = exec.value_or("");
  // A command sees many groups, so its result may depend on how they are divided among processes.
  if (exec) job.options().default_reducers = 1;
}

// Code may open a file by its own name, or by the path that the user gave.
void Options::ReadFiles(JobBase& job) {
  for (const std::string& given :
       job.Params("file", "A file or directory that the code opens; repeat it")) {
    fs::path path = fs::path(given).lexically_normal();
    if (!path.has_filename()) path = path.parent_path();
    if (!path.has_filename() || path.filename() == "." || path.filename() == "..") {
      job.RejectParam("file",
                      QuoteText(given) + " does not end in the name of a file or directory");
      continue;
    }
    files[path.filename()] = job.SideFile(path);
    if (IsBelowWorkingDirectory(path)) files[path] = job.SideFile(path, path);
  }
}

bool MayName(const std::string& given, const std::string& name) {
  std::string folded_given;
  std::string folded_name;
  return given == name || (FoldCase(given, folded_given) && FoldCase(name, folded_name) &&
                           folded_given == folded_name);
}

}  // namespace faro::apply
