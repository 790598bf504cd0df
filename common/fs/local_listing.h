#pragma once

#include <sys/stat.h>

#include "common/base/file.h"
#include "common/fs/file_system.h"

namespace faro {

// Implements FileSystem::List for the file system of this host.
std::vector<InputFile> ListLocalFiles(const fs::path& working_directory, const std::string& pattern,
                                      const ListRules& rules);

// Whether this process can read the same file that was listed, possibly on another host.
bool IsLocallyReadable(const InputFile& file);

// Hashes the names, sizes and modification times of `files`. The result is equal on two hosts that
// have the same files.
uint64_t ComputeListingFingerprint(const std::vector<InputFile>& files, uint64_t seed);

int64_t GetModifiedNanoseconds(const struct stat& status);

}  // namespace faro
