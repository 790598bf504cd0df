#pragma once

#include <span>
#include <string>
#include <string_view>

namespace faro::table {

// Writes rows to an Output. A file consists of a header, one or more parts, and a footer, each of
// which may come from a different writer in a different task. After a footer, a writer can start
// another file.
class RowWriter {
 public:
  virtual ~RowWriter() = default;

  virtual void WriteHeader() = 0;
  // Writes one row, given as its concatenated encoded values. Throws BadInput if a value does not
  // fit its column's type.
  virtual void Write(std::string_view encoded_values) = 0;
  // Flushes the buffered rows. Returns the part's metadata for the footer.
  virtual std::string EndPart() { return ""; }
  // `parts` contains the result of EndPart for each part, in order.
  virtual void WriteFooter(std::span<const std::string> /*parts*/) {}
};

}  // namespace faro::table
