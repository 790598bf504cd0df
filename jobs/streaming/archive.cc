#include "jobs/streaming/archive.h"

#include <absl/cleanup/cleanup.h>
#include <archive.h>
#include <archive_entry.h>
#include <sys/stat.h>

#include <clocale>
#include <memory>

#include "common/base/directory.h"
#include "common/base/error.h"
#include "common/base/progress.h"

namespace faro::streaming {

void ExtractArchive(const fs::path& archive, const std::string& name, const fs::path& directory) {
  const std::unique_ptr<::archive, decltype(&archive_read_free)> reader(archive_read_new(),
                                                                        archive_read_free);
  const auto check_status = [&](int status) {
    // Warnings are treated as errors, because libarchive reports a checksum mismatch as a warning.
    if (status == ARCHIVE_OK || status == ARCHIVE_EOF) return status == ARCHIVE_OK;
    const char* const cause = archive_error_string(reader.get());
    const int error_number = archive_errno(reader.get());
    throw Error(error_number == ENOSPC || error_number == EIO || error_number == EDQUOT
                    ? ErrorKind::kHost
                    : ErrorKind::kBadInput,
                "cannot unpack {}: {}", name, cause != nullptr ? cause : "the archive is corrupt");
  };
  archive_read_support_filter_all(reader.get());
  archive_read_support_format_tar(reader.get());
  archive_read_support_format_zip(reader.get());
  check_status(archive_read_open_filename(reader.get(), archive.c_str(), 1 << 16));

  // libarchive extracts into the current directory, and decodes entry names according to the
  // locale.
  MakeDirectory(directory);
  const absl::Cleanup restore_directory = [previous_directory = fs::current_path()] {
    fs::current_path(previous_directory);
  };
  fs::current_path(directory);
  setlocale(LC_CTYPE, "C.UTF-8");
  for (archive_entry* entry = nullptr; check_status(archive_read_next_header(reader.get(), &entry));
       RecordProgress()) {
    const mode_t type = archive_entry_filetype(entry);
    if (S_ISCHR(type) || S_ISBLK(type)) continue;
    // Hadoop makes every file executable, and a directory must stay removable.
    archive_entry_set_perm(entry, 0700);
    check_status(archive_read_extract(reader.get(), entry,
                                      ARCHIVE_EXTRACT_TIME | ARCHIVE_EXTRACT_SECURE_NODOTDOT |
                                          ARCHIVE_EXTRACT_SECURE_SYMLINKS |
                                          ARCHIVE_EXTRACT_SECURE_NOABSOLUTEPATHS));
  }
}

}  // namespace faro::streaming
