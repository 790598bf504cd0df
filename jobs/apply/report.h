#pragma once

// What a task of the apply stage tells the tasks after it.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "table/column_type.h"

namespace faro::apply {

// A column of the rows that the user's code has given. Its values must be of one sort, such as
// numbers or text.
struct GivenColumn {
  // Both throw BadInput if values disagree.
  void Add(const table::Value& value) {
    if (!seen.HasKind(value.kind)) AddKind(value);
    seen.Add(value);
  }
  void Merge(const GivenColumn& other);

  std::string name;
  table::ValueStatistics seen;
  std::string sort;  // Empty while all are null.
  std::string example;

 private:
  void AddKind(const table::Value& value);
  void AddSort(std::string_view other_sort, std::string_view other_example);
};

// The groups whose function raised an exception, and that were set aside.
struct Failures {
  uint64_t groups = 0;
  std::string first;
};

struct Report {
  std::string Encode() const;
  static Report Decode(std::string_view bytes);

  std::vector<GivenColumn> columns;
  // Then `columns` are those of an empty DataFrame, and count only if no task has rows.
  bool has_only_empty_frames = false;
  Failures failures;
};

}  // namespace faro::apply
