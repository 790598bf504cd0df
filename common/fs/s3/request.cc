#include "common/fs/s3/request.h"

#include <absl/strings/escaping.h>
#include <absl/time/clock.h>
#include <openssl/evp.h>

#include <algorithm>
#include <mutex>
#include <pugixml.hpp>

#include "common/base/bytes.h"
#include "common/base/retry.h"
#include "common/base/text.h"
#include "common/fs/file_system.h"
#include "common/fs/s3/credentials.h"
#include "common/fs/s3/settings.h"
#include "common/fs/s3/signature.h"

namespace faro::s3 {
namespace {

using namespace std::chrono_literals;

constexpr auto kRetryTimeout = 60s;

// Caches the bucket regions that responses have reported.
class BucketRegionCache {
 public:
  std::string GetRegion(const std::string& bucket) {
    const std::lock_guard lock(mutex_);
    const auto found = regions_.find(bucket);
    return found == regions_.end() ? GetSettings().region : found->second;
  }

  void SetRegion(const std::string& bucket, const std::string& region) {
    const std::lock_guard lock(mutex_);
    if (regions_.size() == kMaxBuckets) regions_.clear();
    regions_[bucket] = region;
  }

 private:
  static constexpr size_t kMaxBuckets = 1000;

  std::mutex mutex_;
  std::map<std::string, std::string> regions_;
};

BucketRegionCache& regions = *new BucketRegionCache;  // Threads may outlive main.

// The parsed body of an error response. A response to HEAD has no body.
struct ErrorResponse {
  explicit ErrorResponse(const Response& response) {
    if (response.status / 100 == 2) return;
    pugi::xml_document document;
    document.load_buffer(response.body.data(), response.body.size());
    const pugi::xml_node error = document.child("Error");
    code = error.child_value("Code");
    message = error.child_value("Message");
    region = response.GetHeader("x-amz-bucket-region");
    if (region.empty()) region = error.child_value("Region");
  }

  std::string code;
  std::string message;
  std::string region;
};

std::string ComputeDigest(std::string_view bytes, const EVP_MD* algorithm) {
  std::string digest(EVP_MD_get_size(algorithm), '\0');
  EVP_Digest(bytes.data(), bytes.size(), reinterpret_cast<uint8_t*>(digest.data()), nullptr,
             algorithm, nullptr);
  return digest;
}

// Returns the bucket's address, with `bucket` in the host name or else in the path.
std::string GetBucketAddress(const std::string& bucket, const std::string& region) {
  using enum Settings::AddressingStyle;
  const Settings& settings = GetSettings();
  const bool is_amazon = settings.s3_endpoint.empty();
  std::string endpoint = is_amazon ? "https://s3." + GetRegionDomain(region) : settings.s3_endpoint;
  // Amazon's certificates cover no bucket with a dot.
  const bool is_virtual = settings.addressing_style == kAuto
                              ? is_amazon && !bucket.contains('.')
                              : settings.addressing_style == kVirtual;
  const size_t scheme_end = endpoint.find("://");
  const size_t host_start = scheme_end == std::string::npos ? 0 : scheme_end + 3;
  const std::string host =
      endpoint.substr(host_start, endpoint.find_first_of(":/", host_start) - host_start);
  const bool is_ip_address =
      host.starts_with('[') || host.find_first_not_of("0123456789.") == std::string::npos;
  if (!is_virtual || is_ip_address) return endpoint + "/" + bucket;
  return endpoint.insert(host_start, bucket + ".");
}

// The path and the query are signed as they are given, so they must be in S3's canonical form.
std::string BuildRequestAddress(const Request& request, const std::string& region) {
  const auto [bucket, key] = SplitUrl(request.url);
  std::string address = GetBucketAddress(bucket, region);
  address += "/" + PercentEncode(key, "/");
  char separator = '?';
  for (const auto& [name, value] : request.query)
    address += fmt::format("{}{}={}", std::exchange(separator, '&'), name, PercentEncode(value));
  return address;
}

// Builds the parts of the HTTP request that do not depend on the region or the credentials.
HttpRequest BuildUnsignedRequest(const Request& request) {
  const Operation& operation = request.operation;
  HttpRequest http{.method = operation.method, .headers = request.headers, .body = request.body};
  http.headers.push_back("x-amz-content-sha256: " + ComputeSha256Hex(request.body));
  http.headers.emplace_back("Content-Type: application/octet-stream");
  // A bucket with Object Lock rejects a PUT without a checksum.
  if (http.method == "PUT")
    http.headers.push_back("Content-MD5: " +
                           absl::Base64Escape(ComputeDigest(request.body, EVP_md5())));
  http.idle_timeout = GetSettings().idle_timeout * (operation.is_slow ? 10 : 1);
  if (request.object_bytes > 0) {
    http.max_response_size = std::max<size_t>(request.object_bytes, 64 * kKiB);
    // Google would otherwise decompress an object that is marked as gzip, and ignore the range.
    http.accepts_gzip = true;
  }
  return http;
}

bool IsTransientFailure(const Request& request, long status, const ErrorResponse& error_response) {
  // A CompleteMultipartUpload that conflicted with another write cannot be retried.
  if (status == 409)
    return std::string_view(request.operation.method) != "POST" ||
           error_response.code == "OperationAborted";
  return (status >= 500 && status != 501) || status == 408 || status == 429 ||
         error_response.code == "RequestTimeout";
}

bool MayHaveStaleCredentials(long status, const ErrorResponse& error_response) {
  const std::string& code = error_response.code;
  return code == "ExpiredToken" || code == "InvalidToken" || code == "TokenRefreshRequired" ||
         code == "InvalidAccessKeyId" || (code.empty() && (status == 400 || status == 403));
}

// Sends one request, and keeps its state across attempts.
class RequestSender {
 public:
  RequestSender(const Request& request, const std::stop_token& stop)
      : request_(request),
        stop_(stop),
        bucket_(SplitUrl(request.url).first),
        unsigned_(BuildUnsignedRequest(request)) {}

  // Throws kUnavailable if another attempt may succeed.
  Response RunAttempt() {
    Response response = SendOnce();
    while (ApplyCorrection(response)) response = SendOnce();
    if (IsTransientFailure(request_, response.status, ErrorResponse(response)))
      throw Error(ErrorKind::kUnavailable, "HTTP {} {}", response.status, QuoteText(response.body));
    if (response.status / 100 == 2 && request_.is_complete && !request_.is_complete(response)) {
      throw Error(ErrorKind::kUnavailable,
                  "the response is incomplete or is not an S3 response: HTTP {} {}",
                  response.status, QuoteText(response.body));
    }
    return response;
  }

  [[noreturn]] void ThrowResponseError(const Response& response) const {
    const ErrorResponse error_response(response);
    std::string text = fmt::format("{}: S3 rejected {} with {}", request_.url,
                                   request_.operation.name, response.status);
    if (!error_response.code.empty())
      text += EscapeToSingleLine(
          TruncateText(fmt::format(" {}: {}", error_response.code, error_response.message), 1000));
    if (response.status == 403 &&
        (error_response.code.empty() || error_response.code == "AccessDenied")) {
      throw ForbiddenError(fmt::format("{}; the operation needs the permission {} (signed by {})",
                                       text, request_.operation.permission, credentials_.source));
    }
    const bool is_credential_error =
        response.status == 403 || MayHaveStaleCredentials(response.status, error_response);
    throw Error(ErrorKind::kHost, "{}{}", text,
                is_credential_error ? fmt::format(" (signed by {})", credentials_.source) : "");
  }

 private:
  Response SendOnce() {
    credentials_ = GetCachedCredentials(stop_);
    region_ = regions.GetRegion(bucket_);
    HttpRequest http = unsigned_;
    http.address = BuildRequestAddress(request_, region_);
    if (!credentials_.token.empty())
      http.headers.push_back("x-amz-security-token: " + credentials_.token);
    if (!credentials_.key_id.empty()) SignRequest(http, credentials_, region_, absl::Now());
    return SendHttpRequest(http, stop_);
  }

  // Updates the region or the credentials if `response` shows that they are wrong, and returns
  // whether to resend. Each correction is made once.
  bool ApplyCorrection(const Response& response) {
    const ErrorResponse error_response(response);
    if (IsValidRegion(error_response.region) && error_response.region != region_ &&
        !std::exchange(has_changed_region_, true)) {
      regions.SetRegion(bucket_, error_response.region);
      return true;
    }
    if (!MayHaveStaleCredentials(response.status, error_response) ||
        std::exchange(has_renewed_, true))
      return false;
    InvalidateCredentials(credentials_);
    return GetCachedCredentials(stop_) != credentials_;
  }

  const Request& request_;
  const std::stop_token& stop_;
  const std::string bucket_;
  const HttpRequest unsigned_;
  // The values that the latest attempt used.
  Credentials credentials_;
  std::string region_;
  bool has_changed_region_ = false;
  bool has_renewed_ = false;
};

}  // namespace

std::pair<std::string, std::string> SplitUrl(const std::string& url) {
  const std::string path = url.substr(kS3Scheme.size());
  const std::string bucket = path.substr(0, path.find('/'));
  if (bucket.empty() || PercentEncode(bucket) != bucket) {
    throw Error(ErrorKind::kBadInput, "{}: {} is not a valid bucket name", url, QuoteText(bucket));
  }
  return {bucket, path.substr(std::min(path.size(), bucket.size() + 1))};
}

Response SendRequest(const Request& request, const std::stop_token& stop) {
  RequestSender sender(request, stop);
  Response response;
  try {
    RetryWithBackoff({.initial_backoff = 100ms, .max_backoff = 4s, .timeout = kRetryTimeout}, stop,
                     [&] { response = sender.RunAttempt(); });
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kCancelled) throw;
    if (error.kind() != ErrorKind::kUnavailable)
      throw Error(error.kind(), "{}: {}", request.url, error.what());
    throw Error(ErrorKind::kHost, "{}: {} still failed after 60 s of retries: {}", request.url,
                request.operation.name, error.what());
  }
  if (response.status / 100 != 2 &&
      std::ranges::count(request.allowed_statuses, response.status) == 0)
    sender.ThrowResponseError(response);
  return response;
}

}  // namespace faro::s3
