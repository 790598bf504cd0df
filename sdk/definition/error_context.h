#pragma once

// Adds the input location to the message of an exception that a job's code throws.

#include <functional>
#include <string>
#include <string_view>

namespace faro::internal {

// Whether `error` is a BadRecord or a BadInput, which a job throws for a non-retryable failure.
bool IsBadInput(const std::exception& error);

// Rethrows `error`, the exception being handled, with the message that `format_message` returns. A
// BadInput or an Error is rethrown unchanged, because its message is complete.
[[noreturn]] void RethrowWithContext(const std::exception& error,
                                     const std::function<std::string()>& format_message);

// Formats the error `cause` for the input line `line`. `location` is FILE:LINE.
std::string FormatLineError(const std::string& location, std::string_view line,
                            std::string_view cause, bool may_be_heading);

}  // namespace faro::internal
