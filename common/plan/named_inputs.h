#pragma once

#include <string>
#include <vector>

#include "proto/task.pb.h"

namespace faro {

struct NamedInput {
  std::string name;  // Empty for the unnamed input.
  std::string pattern;
};

// The job's plain paths, then the values of --input, which are [NAME=]PATH. Throws kUsage unless
// they feed exactly the inputs that the job has. Inputs named left and right may be two plain
// paths. Throws kBadInput if several paths name files of a table in table_formats.h.
std::vector<NamedInput> ResolveNamedInputs(const pb::JobDescription& job,
                                           const std::vector<std::string>& options);

}  // namespace faro
