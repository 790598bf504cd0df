// -ls and -du, which print tables.

#include <algorithm>

#include "shim/hadoop_fs/commands.h"
#include "shim/hadoop_fs/status_text.h"

namespace faro::hadoop_fs {
namespace {

std::string FormatSizeColumn(const Invocation& call, uint64_t bytes) {
  return call.HasFlag("-h") ? FormatHumanReadableSize(bytes) : std::to_string(bytes);
}

class Listing {
 public:
  explicit Listing(Invocation& call) : call_(call) {}

  void Print(const Path& path) {
    if (path.IsDirectory() && !call_.HasFlag("-d")) return PrintDirectory(path);
    const Entry entry{path, path.GetStatus()};
    UpdateColumnWidths(entry);
    PrintEntry(entry);
  }

 private:
  struct Entry {
    Path path;
    struct stat status;
  };

  void PrintDirectory(const Path& directory) {
    std::vector<Entry> entries;
    for (const Path& child : directory.ListChildren())
      entries.push_back({child, child.GetStatus()});
    Sort(entries);
    if (!entries.empty() && !call_.HasFlag("-R") && !call_.HasFlag("-C"))
      fmt::print("Found {} items\n", entries.size());
    for (const Entry& entry : entries) UpdateColumnWidths(entry);
    for (const Entry& entry : entries) {
      PrintEntry(entry);
      if (!call_.HasFlag("-R") || !S_ISDIR(entry.status.st_mode)) continue;
      call_.RunAndReportErrors([&] {
        entry.path.CheckNoSymlinkLoop();
        PrintDirectory(entry.path);
      });
    }
  }

  void Sort(std::vector<Entry>& entries) const {
    if (call_.HasFlag("-t")) {
      std::ranges::stable_sort(entries, std::greater(), [&](const Entry& entry) {
        return std::pair(GetTimestamp(entry).tv_sec, GetTimestamp(entry).tv_nsec);
      });
    } else if (call_.HasFlag("-S")) {
      std::ranges::stable_sort(entries, std::greater(),
                               [](const Entry& entry) { return entry.status.st_size; });
    }
    if (call_.HasFlag("-r")) std::ranges::reverse(entries);
  }

  timespec GetTimestamp(const Entry& entry) const {
    return call_.HasFlag("-u") ? entry.status.st_atim : entry.status.st_mtim;
  }

  void UpdateColumnWidths(const Entry& entry) {
    owner_width_ = std::max(owner_width_, GetOwnerName(entry.status).size());
    group_width_ = std::max(group_width_, GetGroupName(entry.status).size());
    size_width_ = std::max(size_width_, std::to_string(entry.status.st_size).size());
  }

  void PrintEntry(const Entry& entry) const {
    if (!call_.HasFlag("-C")) {
      const struct stat& status = entry.status;
      const bool is_directory = S_ISDIR(status.st_mode);
      const char replicas = is_directory ? '-' : '1';
      fmt::print("{}{}   {} {:<{}} {:<{}} {:>{}} {} ", is_directory ? 'd' : '-',
                 FormatPermissions(status), replicas, GetOwnerName(status), owner_width_,
                 GetGroupName(status), group_width_, FormatSizeColumn(call_, status.st_size),
                 size_width_, FormatLocalTime(GetTimestamp(entry)));
    }
    fmt::print("{}\n", entry.path.ToString());
  }

  Invocation& call_;
  size_t owner_width_ = 0;
  size_t group_width_ = 0;
  size_t size_width_ = 10;
};

uint64_t ComputeTotalSize(const Path& path) {
  if (!path.IsDirectory()) return path.GetStatus().st_size;
  path.CheckNoSymlinkLoop();
  uint64_t bytes = 0;
  for (const Path& child : path.ListChildren()) bytes += ComputeTotalSize(child);
  return bytes;
}

}  // namespace

void RunLs(Invocation& call) {
  if (call.operands.empty()) call.operands.emplace_back(".");
  Listing listing(call);
  call.ForEachExistingPath(call.ExpandOperands(), [&](const Path& path) { listing.Print(path); });
}

void RunDu(Invocation& call) {
  if (call.operands.empty()) call.operands.emplace_back(".");
  struct Row {
    std::string size;
    std::string size_of_replicas;
    std::string path;
  };
  std::vector<Row> rows;
  if (call.HasFlag("-v"))
    rows.push_back({"SIZE", "DISK_SPACE_CONSUMED_WITH_ALL_REPLICAS", "FULL_PATH_NAME"});
  const auto add_row = [&](const Path& path) {
    const std::string size = FormatSizeColumn(call, ComputeTotalSize(path));
    rows.push_back({size, size, path.ToString()});
  };
  call.ForEachExistingPath(call.ExpandOperands(), [&](const Path& path) {
    if (call.HasFlag("-s") || !path.IsDirectory()) return add_row(path);
    call.ForEachExistingPath(path.ListChildren(), add_row);
  });

  size_t size_width = 0;
  size_t replicas_width = 0;
  for (const Row& row : rows) {
    size_width = std::max(size_width, row.size.size());
    replicas_width = std::max(replicas_width, row.size_of_replicas.size());
  }
  for (const Row& row : rows) {
    fmt::print("{:<{}}  {:<{}}  {}\n", row.size, size_width, row.size_of_replicas, replicas_width,
               row.path);
  }
}

}  // namespace faro::hadoop_fs
