#pragma once

// Describes a stored run, as the engine, the worker and the job protocol all refer to it.
// engine/run_format.h defines its bytes.

#include <cstdint>
#include <string>

namespace faro {

// The location and size of a run in its file.
struct RunExtent {
  uint64_t offset = 0;
  uint64_t length = 0;
  uint64_t records = 0;
  uint64_t max_block_size = 0;  // Decompressed, with header: a reader's buffer size.
};

struct Run {
  std::string file;
  RunExtent extent;
  uint64_t map_attempt = 0;  // The attempt that wrote the run; 0 if the reading task did.
};

}  // namespace faro
