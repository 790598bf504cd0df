#pragma once

// The client's standard streams. All text for stderr is escaped for a terminal, and a closed stderr
// is not an error. Thread-safe.

#include <string>
#include <string_view>
#include <vector>

namespace faro::client {

// Writes `text` unbuffered. Unlike stdio, it loses nothing on a non-blocking descriptor. Throws on
// failure.
void WriteStdout(std::string_view text);

// Writes `line` to stderr, replacing any live lines.
void PrintNote(std::string_view line);

// Whether stderr is a terminal on which lines can be redrawn.
bool SupportsLiveLines();
// Replaces the live lines with `lines`, which are truncated to the terminal's width.
void ShowLiveLines(const std::vector<std::string>& lines);

}  // namespace faro::client
