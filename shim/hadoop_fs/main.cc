// `hadoop fs` on local paths, which the shim runs when there is no real Hadoop.
// docs/streaming.md is its manual.

#include <fmt/format.h>

#include <algorithm>
#include <clocale>
#include <cstdio>
#include <map>

#include "shim/hadoop_fs/commands.h"

namespace faro::hadoop_fs {
namespace {

constexpr int kFailureExitCode = 1;
constexpr int kUsageExitCode = 255;

struct Command {
  void (*run)(Invocation&);
  Syntax syntax;
};

const std::map<std::string, Command>& GetCommands() {
  static const std::vector<std::string> kThreadOptions = {"-t", "-q"};
  static const Command kPut = {
      RunPut,
      {{"-f", "-p", "-l", "-d"}, "<localsrc> ... <dst>", 1, Syntax::kUnlimited, kThreadOptions}};
  static const Command kGet = {RunGet,
                               {{"-f", "-p", "-crc", "-ignoreCrc"},
                                "<src> ... <localdst>",
                                1,
                                Syntax::kUnlimited,
                                kThreadOptions}};
  static const std::map<std::string, Command> kCommands = {
      {"-cat", {RunCat, {{"-ignoreCrc"}, "<src> ..."}}},
      {"-copyFromLocal", kPut},
      {"-copyToLocal", kGet},
      {"-cp",
       {RunCp, {{"-f", "-p", "-d"}, "<src> ... <dst>", 2, Syntax::kUnlimited, kThreadOptions}}},
      {"-du", {RunDu, {{"-s", "-h", "-v", "-x"}, "[<path> ...]", 0}}},
      {"-get", kGet},
      {"-getmerge", {RunGetMerge, {{"-nl", "-skip-empty-file"}, "<src> ... <localdst>", 2}}},
      {"-ls", {RunLs, {{"-C", "-d", "-h", "-R", "-t", "-S", "-r", "-u"}, "[<path> ...]", 0}}},
      {"-mkdir", {RunMkdir, {{"-p"}, "<path> ..."}}},
      {"-mv", {RunMv, {{}, "<src> ... <dst>", 2}}},
      {"-put", kPut},
      {"-rm", {RunRm, {{"-f", "-r", "-R", "-skipTrash"}, "<src> ..."}}},
      {"-stat", {RunStat, {{}, "[format] <path> ..."}}},
      {"-test", {RunTest, {{"-d", "-e", "-f", "-s", "-r", "-w", "-z"}, "<path>", 1, 1}}},
      {"-text", {RunText, {{"-ignoreCrc"}, "<src> ..."}}},
      {"-touchz", {RunTouchz, {{}, "<path> ..."}}},
  };
  return kCommands;
}

std::string FormatCommandUsage(const std::string& name) {
  const Syntax& syntax = GetCommands().at(name).syntax;
  std::string usage = "hadoop fs " + name;
  for (const std::string& flag : syntax.flags) usage += fmt::format(" [{}]", flag);
  return usage + " " + syntax.operands;
}

std::string FormatFullUsage() {
  std::string usage = "Faro's stand-in for Hadoop has these commands, for local paths:";
  for (const auto& [name, command] : GetCommands()) usage += "\n  " + FormatCommandUsage(name);
  return usage;
}

// Throws kUsage unless `system` is local, so that a command for another file system never changes
// local files.
void CheckIsLocalFileSystem(const std::string& system) {
  if (system != "local" && !system.starts_with("file:"))
    throw Error(ErrorKind::kUsage, "without a real Hadoop, the file system {} is not supported",
                system);
}

void ConsumeGenericOptions(std::vector<std::string>& arguments) {
  const auto pop_argument = [&] {
    if (arguments.empty()) throw Error(ErrorKind::kUsage, "the option -fs or -D requires a value");
    std::string argument = std::move(arguments.front());
    arguments.erase(arguments.begin());
    return argument;
  };
  while (!arguments.empty() &&
         (arguments.front() == "-fs" || arguments.front().starts_with("-D"))) {
    const std::string option = pop_argument();
    if (option == "-fs") {
      CheckIsLocalFileSystem(pop_argument());
      continue;
    }
    const std::string setting = option == "-D" ? pop_argument() : option.substr(2);
    if (setting.starts_with("fs.defaultFS=") || setting.starts_with("fs.default.name="))
      CheckIsLocalFileSystem(setting.substr(setting.find('=') + 1));
  }
}

// Replaces -dus, -lsr and -rmr, which old scripts still use, with the equivalent command and flag.
void ReplaceDeprecatedCommand(std::vector<std::string>& arguments) {
  static const std::map<std::string, std::pair<std::string, std::string>> kDeprecatedCommands = {
      {"-dus", {"-du", "-s"}}, {"-lsr", {"-ls", "-R"}}, {"-rmr", {"-rm", "-r"}}};
  const auto deprecated = kDeprecatedCommands.find(arguments.front());
  if (deprecated == kDeprecatedCommands.end()) return;
  arguments.front() = deprecated->second.first;
  arguments.insert(arguments.begin() + 1, deprecated->second.second);
}

int RunCommand(const std::string& name, std::span<const std::string> arguments) {
  const Command& command = GetCommands().at(name);
  try {
    Invocation call(name.substr(1), command.syntax, arguments);
    call.RunAndReportErrors([&] {
      command.run(call);
      if (std::fflush(stdout) != 0) throw MakeSystemError("write", "stdout");
    });
    return call.failed() ? kFailureExitCode : 0;
  } catch (const Error& error) {
    PrintToStderr(fmt::format("{}: {}\nUsage: {}", name, error.what(), FormatCommandUsage(name)));
    return kUsageExitCode;
  }
}

int RunCommandLine(std::vector<std::string> arguments) {
  ConsumeGenericOptions(arguments);
  if (arguments.empty())
    throw Error(ErrorKind::kUsage, "a command is required\n{}", FormatFullUsage());
  if (arguments.front() == "-help" || arguments.front() == "-usage") {
    fmt::print("{}\n", FormatFullUsage());
    return 0;
  }
  ReplaceDeprecatedCommand(arguments);
  if (!GetCommands().contains(arguments.front()))
    throw Error(ErrorKind::kUsage, "{}: Unknown command\n{}", arguments.front(), FormatFullUsage());
  return RunCommand(arguments.front(), std::span(arguments).subspan(1));
}

}  // namespace
}  // namespace faro::hadoop_fs

int main(int argc, char** argv) {
  std::setlocale(LC_CTYPE, "C.UTF-8");  // In a glob, ? is a character and not a byte.
  try {
    return faro::hadoop_fs::RunCommandLine({argv + std::min(argc, 1), argv + argc});
  } catch (const std::exception& error) {
    faro::hadoop_fs::PrintToStderr(error.what());
    return faro::hadoop_fs::kUsageExitCode;
  }
}
