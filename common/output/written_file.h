#pragma once

// End-to-end verification of the files that tasks write: the writer records each file's size and
// checksum, and the committer compares the stored bytes with them.

#include <memory>
#include <span>

#include "common/base/file.h"
#include "common/fs/streams.h"
#include "proto/task.pb.h"

namespace faro {

// Returns a sink that forwards to `sink`. Its Finish sets the size, checksum and version in
// `report`, which must outlive the returned sink.
std::unique_ptr<Sink> RecordWrites(std::unique_ptr<Sink> sink, pb::OutputFile& report);

// A file that a task has reported.
struct WrittenFile {
  // Throws kHost unless the file at `path` holds the reported bytes, and returns its version. The
  // file is read only if that version differs from the reported one.
  uint64_t Verify() const;

  fs::path path;
  pb::OutputFile report;
};

// Reads the file at `path`, and throws kHost unless it starts with the bytes of `parts`, in order.
void VerifyPrefix(const fs::path& path, std::span<const WrittenFile> parts);
// Like VerifyPrefix, but also throws if the file has bytes after the last part.
void VerifyConcatenation(const fs::path& path, std::span<const WrittenFile> parts);

}  // namespace faro
