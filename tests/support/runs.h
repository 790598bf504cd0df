#pragma once

#include <string>
#include <utility>
#include <vector>

#include "engine/run_reader.h"

namespace faro::test {

using Records = std::vector<std::pair<std::string, std::string>>;

inline Records ReadRun(const Run& run) {
  Records records;
  RunFiles files;
  for (RunReader reader(run, files); reader.NextBlock();) {
    do {
      records.emplace_back(reader.record().key(), reader.record().value());
    } while (reader.NextInBlock());
  }
  return records;
}

}  // namespace faro::test
