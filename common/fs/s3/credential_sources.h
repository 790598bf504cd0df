#pragma once

#include <chrono>
#include <optional>
#include <stop_token>
#include <string>

namespace faro::s3 {

struct Credentials {
  bool operator==(const Credentials&) const = default;

  std::string key_id;  // If empty, requests are not signed.
  std::string secret;
  std::string token;
  std::optional<std::chrono::system_clock::time_point> expiry;
  std::string source;  // For messages, such as "the profile \"work\"".
};

// Fetches credentials from the first configured source, in the order documented in docs/s3.md.
// Throws kUnavailable if a retry may succeed, and otherwise kHost. No error message contains a
// secret.
Credentials FetchCredentials(const std::stop_token& stop);

}  // namespace faro::s3
