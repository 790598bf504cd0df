#pragma once

// The client and the coordinator may see different directories at the same path, as with systemd's
// PrivateTmp or a container. The coordinator must not write an output that the client cannot see.

#include <string>

#include "common/base/file.h"
#include "proto/journal.pb.h"

namespace faro {

// Runs on the client. Adds to `spec` the directories that will contain the job's outputs.
void AddClientDirectories(pb::JobSpec& spec);

// Runs on the coordinator. Throws kBadInput if `output`, which resolves to `path` on this host, is
// in a different directory for the client. A directory that exists only for the coordinator is
// accepted.
void CheckClientDirectory(const pb::JobSpec& spec, const std::string& output, const fs::path& path);

}  // namespace faro
