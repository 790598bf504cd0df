#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "common/base/bytes.h"
#include "common/base/file.h"
#include "engine/run_reader.h"
#include "engine/run_writer.h"
#include "faro/codec.h"

namespace faro::table {

// Rows that are read many times over. What is beyond its memory goes to a file of checksummed runs.
class HeldRows {
 public:
  HeldRows(uint64_t memory, fs::path file) : memory_(memory), path_(std::move(file)) {}

  void Clear();
  void Add(std::string_view row);
  uint64_t size() const { return count_; }

  // In the order that they were added. Throws kHost if the file is corrupt.
  template <class Take>
  void ForEach(const Take& take) {
    for (const RunExtent& extent : spilled_runs_) {
      RunReader reader({path_, extent}, files_);
      while (reader.NextInBlock() || ReadNextBlock(reader)) take(reader.record().value());
    }
    ForEachBuffered(take);
  }

 private:
  template <class Take>
  void ForEachBuffered(const Take& take) const {
    for (std::string_view rest = rows_.bytes(); !rest.empty();) {
      const auto size = LoadUnaligned<uint32_t>(rest.data());
      take(rest.substr(sizeof size, size));
      rest.remove_prefix(sizeof size + size);
    }
  }

  void SpillBuffer();
  static bool ReadNextBlock(RunReader& reader);

  uint64_t memory_;
  fs::path path_;
  uint64_t count_ = 0;
  Encoder rows_;  // The latest, each after its size.
  std::optional<RunWriter> writer_;
  std::vector<RunExtent> spilled_runs_;  // The earlier rows, as records without keys.
  RunFiles files_;
};

}  // namespace faro::table
