#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace faro {

// Makes `text` safe to print in a terminal: control characters other than tab and line feed, and
// bytes that are not UTF-8, become \xNN.
std::string EscapeForTerminal(std::string_view text);

// Like EscapeForTerminal, but also escapes tab and line feed, for a log line or a table's cell.
std::string EscapeToSingleLine(std::string_view text);

// Returns a prefix of `text` in quotes, on one line, for a message. faro/errors.h declares it for
// jobs.
// NOLINTNEXTLINE(readability-redundant-declaration)
std::string QuoteText(std::string_view text);

// Returns the first `max_size` bytes of `text`, followed by "..." if `text` is longer.
std::string TruncateText(std::string_view text, size_t max_size);

// Returns `text` without leading and trailing ASCII whitespace.
std::string_view TrimWhitespace(std::string_view text);

bool IsAscii(std::string_view text);
bool IsUtf8(std::string_view text);

// Applies Unicode's NFKC case folding. Returns false if the text is not UTF-8.
bool FoldCase(std::string_view text, std::string& folded);

// Returns " (did you mean X?)" if `word` is a likely typo of one of `candidates`, or else "".
std::string FormatSuggestion(std::string_view word, const std::vector<std::string>& candidates);

// Returns text such as "512 B" or "1.5 GiB".
std::string FormatSize(uint64_t bytes);

// Returns `count` and `noun`, pluralized if needed, such as "1 file" or "3 files".
std::string FormatQuantity(uint64_t count, std::string_view noun);

}  // namespace faro
