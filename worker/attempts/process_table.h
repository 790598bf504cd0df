#pragma once

// Reads this host's processes from /proc. Any process may have exited by the time its entry is
// used.

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <vector>

namespace faro::worker {

struct ProcessEntry {
  pid_t id = 0;
  pid_t parent = 0;
  pid_t group = 0;
  uint64_t start_time = 0;  // Distinguishes the process from a later one with the same id.
  std::string name;
};

// Whether /proc is mounted, and numbers processes as this one's PID namespace does.
bool HasOwnProcessTable();

std::vector<ProcessEntry> ListProcesses();

// Returns the bytes of anonymous and shared memory of `process`, resident or swapped, or 0 once it
// has exited. It is fast, and counts a shared page in full.
uint64_t MeasureMemoryWithSharedPages(pid_t process);
// Like MeasureMemoryWithSharedPages, but divides a shared page among its processes, for which the
// kernel walks the page tables. Falls back to that function if `process` denies access.
uint64_t MeasureProportionalMemory(pid_t process);

}  // namespace faro::worker
