#pragma once

#include <functional>

#include "common/base/error.h"
#include "common/fs/s3/http.h"

namespace faro::s3 {

struct Operation {
  const char* name;  // The name in Amazon's API reference.
  const char* method;
  const char* permission;
  bool is_slow = false;  // If true, the idle timeout is 10 times as long.
};

struct Request {
  Operation operation;
  std::string url;  // s3://BUCKET/KEY
  std::map<std::string, std::string> query;
  std::vector<std::string> headers;
  std::string_view body;
  uint32_t object_bytes = 0;  // The number of object bytes that the request reads.
  // The HTTP statuses other than 2xx that the caller handles.
  std::vector<long> allowed_statuses;
  // If this returns false for a 2xx response, the response counts as a transient failure.
  std::function<bool(const Response&)> is_complete;
};

// The credentials are valid, but lack a permission.
struct ForbiddenError : Error {
  explicit ForbiddenError(const std::string& message) : Error(ErrorKind::kHost, "{}", message) {}
};

// Returns the bucket and the key of `url`.
std::pair<std::string, std::string> SplitUrl(const std::string& url);

// Signs `request` and sends it to the bucket's region. Retries for about a minute while the server
// is unreachable, overloaded or failing. Throws kHost for any other error status that is not in
// `allowed_statuses`.
Response SendRequest(const Request& request, const std::stop_token& stop);

}  // namespace faro::s3
