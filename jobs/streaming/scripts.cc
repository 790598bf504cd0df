#include "jobs/streaming/scripts.h"

#include <absl/strings/str_split.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "common/base/machine.h"

namespace faro::streaming {
namespace {

// How an interpreter's command line specifies its script. Each string lists option letters.
struct Interpreter {
  std::set<std::string_view> names;
  std::string_view inline_code_options;  // The code is an argument, a module or stdin.
  std::string_view value_options;
  std::string_view script_options;  // If empty, the script is the first operand.
  bool is_shell = false;
};

const Interpreter* FindInterpreter(const std::string& program) {
  static const std::vector<Interpreter> kInterpreters = {
      {{"sh", "ash", "bash", "dash", "ksh", "zsh"}, "cs", "oO", "", true},
      {{"python", "pypy"}, "cm", "WX"},
      {{"perl"}, "eE", "IMmF"},
      {{"ruby"}, "e", "IrEF"},
      {{"node", "nodejs"}, "ep", "r"},
      {{"php"}, "r", "cd"},
      {{"lua", "luajit"}, "e", "l"},
      {{"Rscript", "julia", "tclsh"}, "eE", ""},
      {{"awk", "gawk", "mawk", "nawk"}, "", "vF", "f"},
      {{"sed"}, "", "e", "f"},
  };
  std::string name = std::filesystem::path(program).filename();
  name.erase(name.find_last_not_of("0123456789.") + 1);  // As in python3.11.
  const auto found = std::ranges::find_if(kInterpreters, [&](const Interpreter& interpreter) {
    return interpreter.names.contains(name);
  });
  return found == kInterpreters.end() ? nullptr : &*found;
}

std::vector<size_t> FindScripts(const Interpreter& interpreter,
                                const std::vector<std::string>& argv, size_t first_argument) {
  const auto has_letter = [](std::string_view letters, char letter) {
    return letters.contains(letter);
  };
  std::vector<size_t> scripts;
  for (size_t i = first_argument; i < argv.size(); ++i) {
    const std::string& argument = argv[i];
    if (!argument.starts_with('-') || argument == "-") {
      if (interpreter.script_options.empty()) scripts.push_back(i);
      break;
    }
    if (argument.starts_with("--")) continue;
    for (size_t letter_index = 1; letter_index < argument.size(); ++letter_index) {
      if (has_letter(interpreter.inline_code_options, argument[letter_index])) return scripts;
      const bool names_script = has_letter(interpreter.script_options, argument[letter_index]);
      if (!names_script && !has_letter(interpreter.value_options, argument[letter_index])) continue;
      // The option's value is the remainder of this argument, or else the next argument.
      if (letter_index + 1 == argument.size() && ++i < argv.size() && names_script)
        scripts.push_back(i);
      break;
    }
  }
  return scripts;
}

}  // namespace

CodeArguments FindCodeArguments(const std::vector<std::string>& argv) {
  CodeArguments code;
  if (std::filesystem::path(argv.front()).filename() == "env") {
    const auto program = std::find_if(
        argv.begin() + 1, argv.end(),
        [](const std::string& argument) { return argument.find('=') == std::string::npos; });
    if (program != argv.end()) code.program = program - argv.begin();
  }
  if (const Interpreter* const interpreter = FindInterpreter(argv[code.program])) {
    code.scripts = FindScripts(*interpreter, argv, code.program + 1);
    code.is_shell = interpreter->is_shell;
  }
  return code;
}

bool IsOnPath(const std::string& program) {
  if (program.find('/') != std::string::npos) return false;
  const std::vector<std::string> directories = absl::StrSplit(GetEnvironmentVariable("PATH"), ':');
  return std::ranges::any_of(directories, [&](const std::string& directory) {
    // A relative directory would resolve differently in a task.
    return directory.starts_with('/') && access((directory + "/" + program).c_str(), X_OK) == 0;
  });
}

}  // namespace faro::streaming
