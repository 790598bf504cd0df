#pragma once

// The columns that a command's options name, and which type counts for each.

#include <optional>
#include <span>
#include <vector>

#include "table/io/field.h"
#include "table/io/input_options.h"
#include "table/schema.h"

namespace faro::table {

// A use without a type of its own takes its column's: that of --type, or else of --columns, or else
// of a key. A key takes none from another key.
struct Use {
  enum class Role {
    kTyped,       // By --type.
    kTimeFormat,  // By --time-format-of.
    kListed,      // By --columns. --type counts before its own.
    kKey,
    kOperand,  // Of a condition or a total.
    kShown,    // It goes to the output.
  };

  Role role;
  KeySpec spec;
  std::string time_format;  // For kTimeFormat.
};

// The place of a use among those of its input, which is that of its value in a row.
using Slot = size_t;

// Turns uses into fields. It keeps references to its arguments.
class Fields {
 public:
  struct Table {
    FormatKind format;
    std::span<const Column> named;  // By slot. Empty if the files are.
    std::span<const Column> all;
    bool keeps_stored;  // Whether what is shown without a type stays in the format's own form.
    char delimiter = ',';
  };

  Fields(const InputOptions& options, std::span<const Use> uses, Table table)
      : options_(options), uses_(uses), table_(table) {}

  // For keys that are compared only with those of the same table.
  KeyEncoder::Values key_values() const {
    return table_.format == FormatKind::kCsv ? KeyEncoder::Values::kText
                                             : KeyEncoder::Values::kAnyKind;
  }

  std::vector<Field> Of(std::span<const Slot> slots) const;
  Field Of(Slot slot) const;
  // One of all the table's columns, to be shown.
  Field At(size_t place) const;
  // Those of --columns, or else all.
  std::vector<Field> Shown() const;
  // Of a slot's column among all.
  std::optional<size_t> PlaceOf(Slot slot) const;

 private:
  Column ColumnOf(Slot slot) const;
  std::optional<KeySpec::Type> OwnType(Slot slot) const;
  // The first use in that role, and with a type, of the column so named.
  std::optional<Slot> FindTyped(const std::string& name, Use::Role role) const;
  // The use that gives the column its type, for another use in that role.
  std::optional<Slot> FindTyping(const std::string& name, Use::Role role) const;
  KeySpec::Type TypeFrom(Slot typing) const;
  Field Describe(size_t index, KeySpec key, const Column& column, bool is_shown) const;

  const InputOptions& options_;
  std::span<const Use> uses_;
  Table table_;
};

}  // namespace faro::table
