#pragma once

#include "faro/csv.h"

namespace faro::table {

inline bool IsDelimiter(char byte, CsvDialect dialect) {
  if (!dialect.has_delimiter) return false;
  if (dialect.delimiter == CsvDialect::kBlanks) return byte == ' ' || byte == '\t';
  return byte == dialect.delimiter;
}

// The transition function of the quoting grammar. Text after a closing quote counts as unquoted
// here; the reader of that row reports the error.
inline CsvState ComputeNextState(CsvState state, char byte, CsvDialect dialect) {
  using enum CsvState;
  if (state == kAfterBackslash) return kUnquoted;
  if (state == kQuotedAfterBackslash) return kQuoted;
  if (state == kComment) return byte == dialect.line_end ? kRowStart : kComment;
  if (state == kRowStart && dialect.comment != '\0' && byte == dialect.comment) return kComment;
  if (dialect.backslashes && byte == '\\') {
    return state == kQuoted ? kQuotedAfterBackslash : kAfterBackslash;
  }

  const bool is_quote = dialect.quotes && byte == '"';
  if (state == kQuoted) return is_quote ? kAfterQuote : kQuoted;
  if (is_quote) return state == kUnquoted ? kUnquoted : kQuoted;
  if (byte == dialect.line_end) return kRowStart;
  if (IsDelimiter(byte, dialect)) return kFieldStart;
  return byte == ' ' && (state == kRowStart || state == kFieldStart) ? kFieldStart : kUnquoted;
}

}  // namespace faro::table
