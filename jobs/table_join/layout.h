#pragma once

#include <optional>
#include <vector>

#include "jobs/table_join/options.h"

namespace faro::table_join {

// Which side each column of the result comes from.
struct Layout {
  // Neighbouring columns of one side. A row's cells for them travel as one file range.
  struct Run {
    bool is_right = false;
    size_t first_column = 0;
    std::vector<table::Field> fields;
    // In a full join, for each of the left's: the right's key that stands in for it, if any.
    std::vector<std::optional<table::Field>> stand_ins;
  };

  std::vector<Run> runs;
};

// Gives the result its columns. It also adds to each input the uses of --type, --where and the
// like, which name those columns. Throws BadInput if there are no such.
Layout LayOut(const Options& options, table::Result& result);

// A key's field with the one type that both sides give it, whatever else is said of its column.
table::Field KeyField(const table::Input& input, const table::Fields& fields, table::Slot slot);

}  // namespace faro::table_join
