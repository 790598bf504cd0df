#pragma once

#include <cstdint>
#include <string>

#include "common/base/file.h"

namespace faro {

// The cores and bytes of memory that this process may use, given its affinity, cgroups and
// resource limits.
uint32_t GetUsableCores();
uint64_t GetUsableMemory();
// The lower of RLIMIT_NPROC and the cgroups' pids.max. Both count threads.
uint64_t GetThreadLimit();

int64_t GetUnixMilliseconds();
std::string GetHostName();
fs::path GetExecutablePath();
// Returns the directory that contains this installation's bin/ and libexec/.
fs::path GetInstallPrefix();

// Returns the value of the variable `name`, or `fallback` if it is unset or empty.
std::string GetEnvironmentVariable(const char* name, const std::string& fallback = "");

// Returns $TMPDIR, or else /var/tmp, which unlike /tmp is disk-backed.
fs::path GetDefaultScratchDirectory();

}  // namespace faro
