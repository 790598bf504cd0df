#pragma once

#include <memory>

#include "table/format.h"

namespace faro::table {

// Returns the format for the common and combined logs of Apache and nginx.
std::unique_ptr<Format> NewAccessLogFormat();

}  // namespace faro::table
