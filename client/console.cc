#include "client/console.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <mutex>
#include <utility>

#include "common/base/error.h"
#include "common/base/machine.h"
#include "common/base/text.h"

namespace faro::client {
namespace {

// The cursor stays below the live lines.
void ReplaceLiveLines(const std::string& text, size_t live_line_count) {
  static std::mutex mutex;
  static size_t current_line_count = 0;
  const std::lock_guard lock(mutex);
  const size_t previous_line_count = std::exchange(current_line_count, live_line_count);
  try {
    File::Duplicate(STDERR_FILENO, "stderr")
        .Write(previous_line_count == 0
                   ? text
                   : fmt::format("\r\033[{}A\033[J{}", previous_line_count, text));
  } catch (const Error&) {
    return;  // A failure of stderr cannot be reported.
  }
}

}  // namespace

void WriteStdout(std::string_view text) { File::Duplicate(STDOUT_FILENO, "stdout").Write(text); }

void PrintNote(std::string_view line) { ReplaceLiveLines(EscapeForTerminal(line) + "\n", 0); }

bool SupportsLiveLines() {
  return isatty(STDERR_FILENO) != 0 && GetEnvironmentVariable("TERM") != "dumb";
}

void ShowLiveLines(const std::vector<std::string>& lines) {
  // A job in the background would draw over what the shell has printed since.
  if (const pid_t owner = tcgetpgrp(STDERR_FILENO); owner > 0 && owner != getpgrp())
    return ReplaceLiveLines("", 0);
  winsize window{};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
  std::string text;
  for (const std::string& line : lines)
    text += EscapeForTerminal(line).substr(0, (window.ws_col > 0 ? window.ws_col : 80) - 1) + "\n";
  ReplaceLiveLines(text, lines.size());
}

}  // namespace faro::client
