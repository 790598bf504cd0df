#include "common/output/client_directory.h"

#include <sys/stat.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "common/base/error.h"
#include "common/base/machine.h"
#include "common/fs/file_system.h"

namespace faro {
namespace {

// `path` is absolute and has no symbolic links.
pb::ClientDirectory DescribeNearestAncestor(const fs::path& path) {
  pb::ClientDirectory directory;
  fs::path ancestor = (path.has_filename() ? path : path.parent_path()).parent_path();
  struct stat status{};
  while (stat(ancestor.c_str(), &status) != 0 && ancestor.has_relative_path()) {
    directory.set_missing_child(ancestor);
    ancestor = ancestor.parent_path();
  }
  directory.set_path(ancestor);
  directory.set_device(status.st_dev);
  directory.set_inode(status.st_ino);
  std::ifstream("/proc/sys/kernel/random/boot_id") >> *directory.mutable_boot_id();
  // A system with its own host name counts as another host, even if it shares the kernel.
  directory.mutable_boot_id()->append("@" + GetHostName());
  return directory;
}

// Whether `path` is in a directory of systemd's PrivateTmp, which is removed with the service.
bool IsInPrivateTmp(const fs::path& path) {
  std::ifstream mounts("/proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    std::string ignored, root, mount_point;
    std::istringstream(line) >> ignored >> ignored >> ignored >> root >> mount_point;
    if (root.contains("/systemd-private-") && path.native().starts_with(mount_point + "/"))
      return true;
  }
  return false;
}

}  // namespace

void AddClientDirectories(pb::JobSpec& spec) {
  spec.clear_output_directories();
  for (const std::string& output : {spec.output(), spec.description().side_output()}) {
    if (output.empty() || output == "-" || !IsLocalPath(output)) continue;
    std::error_code error;
    const fs::path path = fs::weakly_canonical(fs::path(spec.working_directory()) / output, error);
    if (!error) (*spec.add_output_directories() = DescribeNearestAncestor(path)).set_output(output);
  }
}

void CheckClientDirectory(const pb::JobSpec& spec, const std::string& output,
                          const fs::path& path) {
  const auto client =
      std::ranges::find(spec.output_directories(), output, &pb::ClientDirectory::output);
  if (client == spec.output_directories().end()) return;
  if (std::error_code ignored; fs::exists(client->missing_child(), ignored)) return;
  const pb::ClientDirectory coordinator_directory = DescribeNearestAncestor(path);
  const bool is_same_inode = coordinator_directory.inode() == client->inode();
  // For a client on another host, the path is interpreted on the coordinator's host. Only a
  // private temporary directory is rejected, since nobody else could read the output there.
  if (coordinator_directory.boot_id() == client->boot_id()
          ? is_same_inode && coordinator_directory.device() == client->device()
          : is_same_inode || !IsInPrivateTmp(path)) {
    return;
  }
  throw Error(ErrorKind::kBadInput,
              "the output {} would not appear here: the coordinator on {} sees another directory "
              "at {}, as with a private /tmp or a container; give a path in a directory that both "
              "share, or use --output -",
              output, GetHostName(), client->path());
}

}  // namespace faro
