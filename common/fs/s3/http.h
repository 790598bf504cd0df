#pragma once

#include <chrono>
#include <map>
#include <stop_token>
#include <string>
#include <vector>

namespace faro::s3 {

struct HttpRequest {
  std::string method;
  std::string address;
  std::vector<std::string> headers;
  std::string_view body;
  std::chrono::seconds idle_timeout{5};
  size_t max_response_size = 16 << 20;
  bool accepts_gzip = false;  // In either case, the response body is not decompressed.
  bool bypasses_proxy = false;
};

struct Response {
  // Returns the value of the header `name`, which must be in lower case, or "" if it is absent.
  std::string GetHeader(const std::string& name) const;

  long status = 0;
  std::map<std::string, std::string> headers;
  std::string body;
  bool is_too_long = false;  // If true, `body` is truncated.
};

// Sends `request` once, on a connection from a pool that all threads share. Throws kUnavailable if
// no complete response arrives.
Response SendHttpRequest(const HttpRequest& request, const std::stop_token& stop);

// Percent-encodes `text` in S3's canonical form. The characters in `unescaped` are not encoded.
std::string PercentEncode(std::string_view text, std::string_view unescaped = "");

// Returns the host of an http or https `address`, such as "localhost" or "[::1]", or "" if
// `address` is invalid.
std::string ParseHost(const std::string& address);

}  // namespace faro::s3
