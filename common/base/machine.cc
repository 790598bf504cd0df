#include "common/base/machine.h"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <climits>
#include <cstdlib>
#include <fstream>
#include <optional>
#include <vector>

namespace faro {
namespace {

void AddWithAncestors(const fs::path& mount, const fs::path& group,
                      std::vector<fs::path>& directories) {
  directories.push_back(mount);
  for (const fs::path& component : group.relative_path())
    directories.push_back(directories.back() / component);
}

// The directories of this process's cgroup and its ancestors: version 2's, and version 1's for the
// given controller.
std::vector<fs::path> ListCgroupDirectories(const std::string& controller) {
  std::vector<fs::path> directories;
  std::ifstream memberships("/proc/self/cgroup");
  for (std::string id, controllers, group; std::getline(memberships, id, ':') &&
                                           std::getline(memberships, controllers, ':') &&
                                           std::getline(memberships, group);) {
    const fs::path root = "/sys/fs/cgroup";
    if (controllers.empty()) {
      AddWithAncestors(root, group, directories);
    } else if (("," + controllers + ",").contains("," + controller + ",")) {
      // Controllers that are mounted together, as "cpu,cpuacct", mostly have a link each as well.
      AddWithAncestors(root / controllers, group, directories);
      if (controllers != controller) AddWithAncestors(root / controller, group, directories);
    }
  }
  return directories;
}

// Returns the CPU quota of the cgroup at `directory` in cores, rounded up, or nullopt if it has
// none.
std::optional<uint64_t> ReadCpuQuotaCores(const fs::path& directory) {
  int64_t quota = 0;  // Without a quota, cgroup v2 has "max" and v1 has -1.
  int64_t period = 0;
  if (!(std::ifstream(directory / "cpu.max") >> quota >> period)) {
    std::ifstream(directory / "cpu.cfs_quota_us") >> quota;
    std::ifstream(directory / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return (quota + period - 1) / period;
}

// The lowest value of `file_name` in this process's cgroup and its ancestors, or UINT64_MAX.
uint64_t ReadCgroupLimit(const std::string& controller, const char* file_name) {
  uint64_t min_limit = UINT64_MAX;
  for (const fs::path& directory : ListCgroupDirectories(controller)) {
    uint64_t limit = 0;
    if (std::ifstream(directory / file_name) >> limit) min_limit = std::min(min_limit, limit);
  }
  return min_limit;
}

uint64_t GetSoftLimit(int resource) {
  rlimit limit{};
  getrlimit(resource, &limit);
  return limit.rlim_cur;
}

}  // namespace

uint32_t GetUsableCores() {
  cpu_set_t allowed;
  uint64_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                       ? CPU_COUNT(&allowed)
                       : sysconf(_SC_NPROCESSORS_ONLN);
  for (const fs::path& directory : ListCgroupDirectories("cpu")) {
    cores = std::min(cores, ReadCpuQuotaCores(directory).value_or(cores));
  }
  return cores;
}

uint64_t GetUsableMemory() {
  const uint64_t physical = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  return std::min({physical, GetSoftLimit(RLIMIT_AS), ReadCgroupLimit("memory", "memory.max"),
                   ReadCgroupLimit("memory", "memory.limit_in_bytes")});
}

uint64_t GetThreadLimit() {
  return std::min(GetSoftLimit(RLIMIT_NPROC), ReadCgroupLimit("pids", "pids.max"));
}

int64_t GetUnixMilliseconds() {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
}

std::string GetHostName() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

fs::path GetExecutablePath() { return fs::read_symlink("/proc/self/exe"); }

fs::path GetInstallPrefix() { return GetExecutablePath().parent_path().parent_path(); }

std::string GetEnvironmentVariable(const char* name, const std::string& fallback) {
  const char* const value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : fallback;
}

fs::path GetDefaultScratchDirectory() { return GetEnvironmentVariable("TMPDIR", "/var/tmp"); }

}  // namespace faro
