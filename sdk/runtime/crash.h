#pragma once

namespace faro::internal {

// Installs signal handlers that print a stack trace to stderr and then re-raise the signal. Skips
// any signal that the job or a sanitizer already handles.
void InstallCrashHandler();

}  // namespace faro::internal
