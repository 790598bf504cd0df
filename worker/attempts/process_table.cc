#include "worker/attempts/process_table.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <optional>

#include "common/base/bytes.h"
#include "common/base/error.h"
#include "common/base/file.h"

namespace faro::worker {
namespace {

// Returns "" if `process` has exited, or denies access to the file.
std::string ReadProcessFile(pid_t process, std::string_view name) {
  const std::string path = fmt::format("/proc/{}/{}", process, name);
  const File file(open(path.c_str(), O_RDONLY | O_CLOEXEC), path);
  if (file.descriptor() < 0) return "";
  try {
    return file.ReadToEnd();
  } catch (const Error&) {
    return "";
  }
}

// The line is "ID (NAME) STATE PARENT GROUP ...", and a name may hold blanks and parentheses.
std::optional<ProcessEntry> ReadProcessEntry(pid_t process) {
  constexpr size_t kParent = 1;  // Field indices, counted from STATE.
  constexpr size_t kGroup = 2;
  constexpr size_t kStartTime = 19;
  const std::string line = ReadProcessFile(process, "stat");
  const size_t name_end = line.rfind(") ");
  if (name_end == std::string::npos) return std::nullopt;
  const size_t name_start = line.find('(') + 1;
  const std::vector<absl::string_view> fields =
      absl::StrSplit(absl::string_view(line).substr(name_end + 2), ' ');
  ProcessEntry entry{.id = process, .name = line.substr(name_start, name_end - name_start)};
  if (fields.size() > kStartTime && absl::SimpleAtoi(fields[kParent], &entry.parent) &&
      absl::SimpleAtoi(fields[kGroup], &entry.group) &&
      absl::SimpleAtoi(fields[kStartTime], &entry.start_time)) {
    return entry;
  }
  return std::nullopt;
}

// Sums the lines "NAME: 123 kB" of `text` for each of `names`, in bytes. Returns nullopt if one is
// missing.
std::optional<uint64_t> SumSizeFields(const std::string& text,
                                      std::initializer_list<std::string_view> names) {
  uint64_t bytes = 0;
  for (const std::string_view name : names) {
    const std::string label = fmt::format("\n{}:", name);
    const size_t start = text.find(label);
    if (start == std::string::npos) return std::nullopt;
    bytes += std::strtoull(text.c_str() + start + label.size(), nullptr, 10) * kKiB;
  }
  return bytes;
}

}  // namespace

bool HasOwnProcessTable() {
  std::error_code error;
  return fs::read_symlink("/proc/self", error) == std::to_string(getpid());
}

std::vector<ProcessEntry> ListProcesses() {
  std::vector<ProcessEntry> entries;
  std::error_code ignored;
  for (fs::directory_iterator directory("/proc", ignored); directory != end(directory);
       directory.increment(ignored)) {
    pid_t process = 0;
    if (!absl::SimpleAtoi(directory->path().filename().native(), &process)) continue;
    if (auto entry = ReadProcessEntry(process)) entries.push_back(std::move(*entry));
  }
  return entries;
}

uint64_t MeasureMemoryWithSharedPages(pid_t process) {
  const std::string status = ReadProcessFile(process, "status");
  return SumSizeFields(status, {"RssAnon", "RssShmem", "VmSwap"}).value_or(0);
}

uint64_t MeasureProportionalMemory(pid_t process) {
  const std::string rollup = ReadProcessFile(process, "smaps_rollup");
  const std::optional<uint64_t> bytes = SumSizeFields(rollup, {"Pss_Anon", "Pss_Shmem", "SwapPss"});
  return bytes ? *bytes : MeasureMemoryWithSharedPages(process);
}

}  // namespace faro::worker
