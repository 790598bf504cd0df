#include "common/base/error.h"

#include <system_error>

namespace faro {

Error MakeSystemError(std::string_view action, std::string_view subject, int error_number) {
  return {ErrorKind::kHost, "cannot {} {}: {}", action, subject,
          std::generic_category().message(error_number)};
}

std::string FormatError(const std::exception& error) {
  // std::thread and std::async throw this when pthread_create fails.
  const auto* system_error = dynamic_cast<const std::system_error*>(&error);
  if (system_error && system_error->code() == std::errc::resource_unavailable_try_again) {
    return "cannot start a thread; raise the limit on processes (`ulimit -u`) or on address "
           "space (`ulimit -v`)";
  }
  return error.what();
}

ErrorKind GetErrorKind(const std::exception& error) {
  if (const auto* faro_error = dynamic_cast<const Error*>(&error)) return faro_error->kind();
  return dynamic_cast<const std::system_error*>(&error) ? ErrorKind::kHost : ErrorKind::kInternal;
}

}  // namespace faro
