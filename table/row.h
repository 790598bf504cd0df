#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "table/value.h"

namespace faro::table {

// One input row. Its views are valid until the reader advances.
struct Row {
  // One value per column of the projection. Not set if `error` is non-empty.
  std::span<const Value> values;
  // For text formats: the row's bytes in the file, with a line terminator added if the last line
  // lacks one.
  std::string_view bytes;
  // The reason that the row is a bad record, or empty.
  std::string_view error;
  // The reason that the row may not be a record, or empty. An ambiguous row is a bad record unless
  // a filter drops it.
  std::string_view ambiguity;

  // The file offset of the row's first byte or, in a binary format, the 0-based row number.
  uint64_t offset = 0;
  bool is_beyond_file_range = false;

  // Set only for delimited text.
  size_t field_count = 0;
};

// Returns the start of the row `bytes`, quoted and without its line terminator, for a message.
std::string QuoteRow(std::string_view bytes);

}  // namespace faro::table
