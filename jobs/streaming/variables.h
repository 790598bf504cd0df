#pragma once

#include <map>
#include <string>
#include <vector>

#include "jobs/streaming/properties.h"

namespace faro::streaming {

// The environment variables from mapreduce.SIDE.env and the values of -cmdenv. `side` is "map" or
// "reduce". Throws kUsage if a setting is malformed or ambiguous.
std::map<std::string, std::string> ReadUserVariables(const Properties& properties,
                                                     const std::string& side,
                                                     const std::vector<std::string>& cmdenv);

}  // namespace faro::streaming
