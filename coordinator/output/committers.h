#pragma once

#include <string_view>

#include "common/output/committer.h"

namespace faro::coordinator {

// Returns the committer for `output`, a path or URL as the user specified it.
const Committer& GetCommitter(std::string_view output);

}  // namespace faro::coordinator
