#pragma once

#include <string_view>

namespace faro {

// A named point at which a test can block this thread, kill the process or simulate a lost message.
//
// Does nothing unless $FARO_TEST_HOOKS is a directory with a Unix socket called `name`. Then it
// sends "PID DETAIL" to the socket and blocks until the test closes the connection. If the test
// first sends a byte, it throws kUnavailable.
void RunTestHook(std::string_view name, std::string_view detail = "");

}  // namespace faro
