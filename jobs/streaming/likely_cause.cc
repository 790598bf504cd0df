#include "jobs/streaming/likely_cause.h"

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "jobs/streaming/scripts.h"

namespace faro::streaming {
namespace {

// Returns the first line of the file at `path`, without its line feed. Returns "" unless it is a
// text file.
std::string ReadScriptFirstLine(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return "";
  std::string start(1024, '\0');
  std::ifstream file(path);
  start.resize(file.read(start.data(), std::ssize(start)).gcount());
  return start.find('\0') == std::string::npos ? start.substr(0, start.find('\n')) : "";
}

std::string DiagnoseWindowsLineEnds(const std::string& script) {
  if (!ReadScriptFirstLine(script).ends_with('\r')) return "";
  return fmt::format("{} has Windows line ends (CRLF); convert it, for example with dos2unix",
                     script);
}

std::string DiagnoseMissingInterpreter(const std::string& script) {
  const std::string line = ReadScriptFirstLine(script);
  if (!line.starts_with("#!")) return "";
  std::string interpreter;
  std::string argument;
  std::istringstream(line.substr(2)) >> interpreter >> argument;
  if (interpreter.empty()) return "";
  if (access(interpreter.c_str(), F_OK) == 0) {
    const bool searches_path = interpreter.ends_with("/env") && !argument.empty() &&
                               !argument.starts_with('-') &&
                               argument.find('/') == std::string::npos;
    if (!searches_path || IsOnPath(argument)) return "";
    interpreter = argument;
  }
  return fmt::format("the #! line of {} specifies {}, which the worker does not have", script,
                     interpreter);
}

std::string DiagnoseShellSyntax(std::string_view command) {
  char quote = 0;
  for (const char c : command) {
    if (quote != 0) {
      if (c == quote) quote = 0;
    } else if (c == '"' || c == '\'') {
      quote = c;
    } else if (std::string_view("|&;<>").find(c) != std::string_view::npos) {
      return fmt::format(
          "as in Hadoop, no shell reads the command, so {} is plain text; for a shell, write "
          "sh -c \"...\"",
          c);
    }
  }
  return "";
}

}  // namespace

std::string DiagnoseCommandFailure(const Step& step) {
  const CodeArguments code = FindCodeArguments(step.argv);
  const std::string& program = step.argv[code.program];
  // Interpreters other than shells accept CRLF, except in the #! line.
  const bool has_shell_script = code.is_shell && !code.scripts.empty();
  std::string cause =
      DiagnoseWindowsLineEnds(has_shell_script ? step.argv[code.scripts[0]] : program);
  if (cause.empty()) cause = DiagnoseMissingInterpreter(program);
  if (cause.empty()) cause = DiagnoseShellSyntax(step.text);
  return cause;
}

}  // namespace faro::streaming
