#pragma once

#include <optional>
#include <string>
#include <vector>

#include "jobs/apply/options.h"
#include "jobs/apply/report.h"

namespace faro::apply {

// Takes the rows that the user's code gives, and sends them on to the task that writes them. A
// record has a serial number as its key, and as its value the packed values of some whole rows.
class Results {
 public:
  Results(table::Command& command, const Options& options, RawEmitter& out);

  // Before any value. Throws BadInput for too many.
  void SetColumns(const std::vector<std::string>& names);
  size_t width() const { return columns_.size(); }
  // Takes the next value of a row, or the first of the next row. Throws BadInput.
  void Add(const table::Value& value);
  // Call it once, after the last.
  std::vector<GivenColumn> Finish();

 private:
  // For a column that --type names.
  struct Typed {
    table::KeySpec type;
    table::Caster caster;
  };

  table::Value Cast(const table::Value& value, Typed& typed, GivenColumn& column) const;
  void EmitChunk();

  const Options& options_;
  RawEmitter& out_;
  const int partition_;
  const bool keeps_spelling_;
  const size_t chunk_size_;

  std::vector<GivenColumn> columns_;
  std::vector<std::optional<Typed>> types_;
  size_t next_column_ = 0;
  Encoder chunk_;
  uint64_t chunks_ = 0;
};

}  // namespace faro::apply
