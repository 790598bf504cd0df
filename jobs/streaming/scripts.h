#pragma once

#include <string>
#include <vector>

namespace faro::streaming {

// The argv indexes of a command's program and scripts, as opposed to its ordinary arguments.
struct CodeArguments {
  size_t program = 0;           // After any `env NAME=VALUE`.
  std::vector<size_t> scripts;  // If the program is a well-known interpreter.
  bool is_shell = false;
};

// `argv` must not be empty.
CodeArguments FindCodeArguments(const std::vector<std::string>& argv);

// Returns whether `program` has no slash and names an executable in this process's PATH.
bool IsOnPath(const std::string& program);

}  // namespace faro::streaming
