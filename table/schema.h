#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "table/value.h"

namespace faro::table {

// The maximum number of columns in an input or output table.
inline constexpr size_t kMaxColumns = 100'000;

// The columns that a command reads from a table.
struct Projection {
  struct NamedColumnRef {
    std::string name;  // As the user wrote it: a name, a path such as a.b, or a 1-based position.
    // `name` with the type suffixes that the user wrote, such as a:int, or empty. A header column
    // with exactly this name is a match.
    std::string literal;
    bool is_raw = false;  // Values are read as kRaw, if the format has a raw form.
    // Whether a file may lack the column, whose Column::name is then empty. Requires
    // Format::has_column_types.
    bool is_optional = false;
  };

  // What the command needs of the columns that are not in `named`. Unless kNone, all files must
  // agree in those columns.
  enum class RemainingColumns {
    kNone,
    kBytes,   // Row::bytes, which the command writes unchanged.
    kValues,  // The values of all TablePlan::columns, after the named values.
    kRaw,     // Like kValues, but as kRaw if the format has a raw form.
  };

  std::vector<NamedColumnRef> named;
  RemainingColumns remaining_columns = RemainingColumns::kNone;
  // Whether the prescan only lists the columns, for a reader that will name some of them. A format
  // may then allow its files to differ, and sets TablePlan::is_found_by_name.
  bool only_lists_remaining = false;
};

struct Column {
  std::string name;  // The name in the file, or else the 1-based position.
  // The kind of the column's values, except null and raw ones. kMissing if they may have any kind.
  Value::Kind kind = Value::Kind::kMissing;
  // The type that a writer of the same format needs for kRaw values. Empty if there are none.
  std::string raw_type;
  bool is_untyped = false;  // Values are text regardless of content, as in CSV.
  bool is_hidden = false;   // Another column replaces this one.

  // The members below are set only for a named column.
  bool is_literal = false;               // The column matched NamedColumnRef::literal.
  std::optional<uint32_t> column_index;  // The index in TablePlan::columns, if listed there.
};

// The named columns of a projection, in the projection's order, as resolved in one file.
struct Schema {
  std::vector<Column> columns;
};

// The combined result of the prescan of all files.
struct TablePlan {
  // The named columns, resolved in the first file. For a text format, `named` and `columns` are
  // empty if all files are empty.
  std::vector<Column> named;
  std::vector<Column> columns;  // All columns, for RemainingColumns::kValues and kRaw.

  bool is_found_by_name = false;  // Other files may have `columns` at other indices.

  std::string header;    // The bytes that precede the rows in an output of Row::bytes.
  char delimiter = ',';  // The first file's delimiter, or CsvDialect::kBlanks.
  // If some files end their lines with CR and others with LF: the first file's line terminator.
  std::string line_terminator;
  std::string metadata;  // File metadata that a writer of the same format preserves.
  // The approximate bytes of memory that a reader needs, beyond a record and a few small buffers.
  uint64_t reader_memory = 0;

  std::vector<std::string> notes;  // Messages for the user.
};

}  // namespace faro::table
