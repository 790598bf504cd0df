#include "client/side_files.h"

#include "common/base/directory.h"
#include "common/base/error.h"
#include "common/base/ids.h"

namespace faro::client {

void ExpandSideFiles(pb::JobDescription& job) {
  constexpr int kMaxSideFiles = 10'000;
  for (int i = 0; i < job.side_files_size(); ++i) {
    const pb::SideFile& file = job.side_files(i);
    const fs::path name = file.name();
    for (const fs::path& component : name) ValidateFileName(component);
    std::error_code error;
    const fs::file_status status = fs::status(file.path(), error);
    if (fs::is_regular_file(status)) continue;
    if (!fs::is_directory(status)) {
      throw Error(ErrorKind::kBadInput, "cannot upload {}: {}", file.path(),
                  error ? error.message() : "it is neither a file nor a directory");
    }
    for (const std::string& child : ListDirectory(file.path())) {
      if (job.side_files_size() == kMaxSideFiles) {
        throw Error(ErrorKind::kBadInput,
                    "cannot upload {}: a job has at most {} side files; put them in an archive",
                    file.path(), kMaxSideFiles);
      }
      pb::SideFile& added = *job.add_side_files();
      added.set_path(fs::path(file.path()) / child);
      added.set_name(name / child);
    }
  }
}

}  // namespace faro::client
