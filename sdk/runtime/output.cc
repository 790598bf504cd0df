#include "faro/output.h"

#include <fmt/core.h>

#include "faro/errors.h"

namespace faro {

void Output::PutTextColumn(std::string_view text, size_t column_count) {
  if (plain_separator_ != '\t') return PutQuotedIfNeeded(text);
  // A row's only column may be a whole line of tab-separated text: no other column can shift.
  const char separator = column_count > 1 ? '\t' : '\n';
  // Without an early exit, the compiler vectorizes the loop.
  uint8_t matches = 0;
  for (const char byte : text) {
    matches |= static_cast<uint8_t>(byte == separator) | static_cast<uint8_t>(byte == '\n') |
               static_cast<uint8_t>(byte == '\r');
  }
  if (matches == 0) return Put(text);
  throw BadRecord(fmt::format(
      "the output column {} contains a tab or a line break, which tab-separated output cannot "
      "represent; pass --separator , to get quoted CSV, or have the job call Output::QuotedRow, or "
      "Output::Write for text that is already formatted",
      QuoteText(text)));
}

}  // namespace faro
