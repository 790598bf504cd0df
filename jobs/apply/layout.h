#pragma once

#include <string>
#include <vector>

#include "jobs/apply/options.h"

namespace faro::apply {

// What the tasks after the plan know of the columns.
struct Layout {
  // Such as: user="al", day="2024-03-01". It takes a key's packed values.
  std::string NameGroup(std::string_view key) const;

  std::vector<table::Field> keys;
  // Unnamed columns after the last of `shown`, which the function does not get. They must be empty.
  std::vector<table::Field> blank;
  std::vector<table::Field> shown;         // What the user's code gets of a row.
  table::Result for_command;               // The same, as the CSV that a shell command gets.
  std::vector<std::string> unknown_typed;  // The columns of --type that the input lacks.
};

// `result` has its format, and as yet no columns. Throws BadInput.
Layout LayOut(const Options& options, const table::Result& result);

}  // namespace faro::apply
