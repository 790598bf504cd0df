#pragma once

namespace faro::client {

// Runs the subcommand that `argv` names. Throws on failure.
void RunCommandLine(int argc, char** argv);

}  // namespace faro::client
