#pragma once

#include <set>

#include "common/base/file.h"

namespace faro::apply {

// The modules in a Python file's directory that it imports, directly or through one another, with
// all the modules of such packages. The paths are relative to that directory. It reads import
// statements, and runs nothing.
std::set<fs::path> ModulesBeside(const fs::path& file);

}  // namespace faro::apply
