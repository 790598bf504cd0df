#pragma once

#include <memory>

#include "common/fs/streams.h"

namespace faro {

// Returns a source that yields the same bytes as `source`, and then the same exception. After the
// first 1 MiB, another thread reads the next 1 MiB while the caller processes the current one.
std::unique_ptr<Source> NewReadAheadSource(std::unique_ptr<Source> source);

}  // namespace faro
