#pragma once

#include <string>

#include "table/keys/caster.h"
#include "table/keys/spec.h"
#include "table/value.h"

namespace faro::table {

// One use of a column, once the files have said what it is.
struct Field {
  size_t index = 0;  // In Row::values.
  // Its `column` is the name as the files spell it, and its type the one that counts for this use.
  KeySpec key;
  ValueFormats formats;

  // Of its values, once they are cast. kMissing if they may have any.
  Value::Kind kind = Value::Kind::kMissing;
  std::string stored_type;     // If not empty, they are kRaw.
  bool is_untyped = false;     // In the files it is text, whatever it looks like.
  bool is_required = false;    // A row that ends before it is a bad record.
  bool is_empty_null = false;  // The format writes null as empty text.

  const std::string& name() const { return key.column; }
};

// Throws BadInput if neither files nor user give the field a type, so that 10 is never silently
// less than 9. `option` is the one that compares it.
void RequireType(const Field& field, std::string_view option);

}  // namespace faro::table
