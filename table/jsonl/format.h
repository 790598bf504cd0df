#pragma once

#include <memory>

#include "table/format.h"

namespace faro::table {

std::unique_ptr<Format> NewJsonLinesFormat();

}  // namespace faro::table
