#pragma once

#include <memory>
#include <string_view>

#include "common/fs/streams.h"

namespace faro {

// Whether NewCompressingSink supports `extension`.
bool CanCompress(std::string_view extension);

// Returns a sink that compresses into `destination` in the format of `extension`, such as "gz".
// Files of one format may be concatenated.
std::unique_ptr<Sink> NewCompressingSink(std::unique_ptr<Sink> destination,
                                         std::string_view extension);

}  // namespace faro
