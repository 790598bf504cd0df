#pragma once

// A state is all that the result needs of some rows of a group, as bytes:
//
//   the first row:  its --order key, then its cells for --by and for each --first
//   the last row:   its --order key, then its cells for each --last; if there are any
//   each total:     a count; a sum; a count and a sum; or a key and a cell, for --min and --max
//
// Each of the first two is a packed text of packed texts. Where rows come in order, as for
// sessions, the --order keys are left empty. Otherwise each starts with a byte that is 1 if the row
// has no position in the order, and so is first or last only if no other row has one.

#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "jobs/group/options.h"
#include "table/io/key_reader.h"

namespace faro::group {

// Makes the state of each record alone.
class StateReader {
 public:
  StateReader(const Options& options, table::Records& records, table::CellEncoder& cells);

  // Returns false if it has set the record aside.
  bool Append(std::string_view order_key, Encoder& state);

 private:
  struct Operand {
    Aggregate::Kind kind;
    size_t column;
    table::FieldReader* value = nullptr;
    table::FieldReader* shown = nullptr;
  };

  bool AppendRow(std::string_view order_key, const table::CellReader* by,
                 std::span<const Operand> operands, Encoder& state);
  bool AppendCell(const Operand& operand, Encoder& out);
  bool AppendSum(const Operand& operand, Encoder& state);
  bool AppendExtreme(const Operand& operand, Encoder& state);

  table::Records& records_;
  table::CellEncoder& cells_;
  table::CellReader by_;
  std::vector<Operand> firsts_;
  std::vector<Operand> lasts_;
  std::vector<Operand> totals_;
  Encoder scratch_;
};

// Makes one state of two. The bytes do not depend on how a group's states were paired.
class StateMerger {
 public:
  explicit StateMerger(const Options& options);

  // The result lasts until the call after the next, so it may be an argument of the next.
  std::string_view Merge(std::string_view earlier, std::string_view later);

 private:
  bool has_lasts_ = false;
  std::vector<Aggregate::Kind> totals_;
  std::array<Encoder, 2> merged_;
  size_t turn_ = 0;
};

// Turns a state into cells.
class StateWriter {
 public:
  // `cells` has seen the whole result's values, if it needs types.
  StateWriter(const Options& options, const table::Result& result, table::CellEncoder& cells);

  static std::string_view CellsOfKeys(std::string_view state);
  // Throws BadInput for a sum that does not fit its column.
  void AppendAggregates(std::string_view state, Encoder& row);
  void AppendAggregatesOfNoRows(Encoder& row);

 private:
  void AppendTotal(Aggregate::Kind kind, size_t column, const char*& at, Encoder& row);

  const Options& options_;
  const table::Result& result_;
  table::CellEncoder& cells_;
  bool has_lasts_ = false;
  std::vector<bool> is_integer_;  // By column: whether its type holds only 64 bits.
  std::string scratch_;
};

// The field whose values a sum or a mean adds.
table::Field TermsOf(const table::Fields& fields, const Aggregate& aggregate);

}  // namespace faro::group
