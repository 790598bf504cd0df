#pragma once

#include <string_view>

#include "faro/csv.h"
#include "jobs/apply/layout.h"
#include "table/io/held_rows.h"

namespace faro::apply {

// Detects that a command such as grep has dropped the header, so that the first row that it prints
// is data: that row has no input column's name, and has a number or only values of the input.
class HeaderCheck {
 public:
  HeaderCheck(table::Command& command, const Layout& layout);

  // Takes whole rows that the command is given.
  void AddInput(std::string_view rows);
  // Call it once, for the first row that the command prints.
  bool IsDataRow(const CsvRow& row);

 private:
  bool IsInputValue(std::string_view value);

  const table::Result& table_;
  // One process's CSV is written as it was printed, so a count such as wc's needs no header.
  const bool allows_numbers_;
  table::HeldRows input_;
  uint64_t remaining_bytes_;  // That `input_` may still take.
};

}  // namespace faro::apply
