#pragma once

#include <fmt/core.h>

#include <cerrno>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace faro {

// Classifies an error by how the caller can handle it. The kind is preserved across an RPC.
enum class ErrorKind {
  kUsage,        // The command line is invalid.
  kBadInput,     // The request or its data is invalid; a retry will not help.
  kNotFound,     // The job, session or upload is unknown.
  kDenied,       // The credentials are invalid.
  kHost,         // A disk or another resource of one machine failed.
  kUnavailable,  // A peer did not respond; the request may or may not have run.
  kCancelled,    // The caller's own stop token requested a stop.
  kInternal,     // Anything else.
};

// The exception type that Faro throws. Its message is complete enough to show to a user.
class Error : public std::runtime_error {
 public:
  template <class... Args>
  Error(ErrorKind kind, fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)), kind_(kind) {}

  ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

// Returns a kHost error with the message "cannot ACTION SUBJECT: strerror(error_number)".
Error MakeSystemError(std::string_view action, std::string_view subject, int error_number = errno);

// The exception's message, with a cause added where the standard library gives only errno's text.
std::string FormatError(const std::exception& error);

// Returns the ErrorKind of any exception. A std::system_error is kHost.
ErrorKind GetErrorKind(const std::exception& error);

}  // namespace faro
