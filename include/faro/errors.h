#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace faro {

// Throw this for a record that can never be processed. It fails the job immediately, whereas any
// other exception is retried. Faro adds the file name, line number and line text to the message.
struct BadRecord : std::runtime_error {
  using runtime_error::runtime_error;
};

// Like BadRecord, but Faro reports the message unchanged.
struct BadInput : std::runtime_error {
  using runtime_error::runtime_error;
};

// Returns `text` in quotes, truncated and on one line, for use in a message.
std::string QuoteText(std::string_view text);  // NOLINT(readability-redundant-declaration)

}  // namespace faro
