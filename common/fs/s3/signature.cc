#include "common/fs/s3/signature.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <fmt/format.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include <map>
#include <ranges>

#include "common/base/text.h"

namespace faro::s3 {
namespace {

std::string ComputeHmac(std::string_view key, std::string_view bytes) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()),
       reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size(),
       reinterpret_cast<uint8_t*>(digest.data()), nullptr);
  return digest;
}

}  // namespace

std::string ComputeSha256Hex(std::string_view bytes) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size(),
         reinterpret_cast<uint8_t*>(digest.data()));
  return absl::BytesToHexString(digest);
}

void SignRequest(HttpRequest& request, const Credentials& credentials, const std::string& region,
                 absl::Time timestamp) {
  const std::string& address = request.address;
  const size_t host_start = address.contains("://") ? address.find("://") + 3 : 0;
  const size_t path_start = address.find('/', host_start);
  const size_t path_end = std::min(address.find('?'), address.size());
  const std::string time = absl::FormatTime("%Y%m%dT%H%M%SZ", timestamp, absl::UTCTimeZone());
  request.headers.push_back("Host: " + address.substr(host_start, path_start - host_start));
  request.headers.push_back("x-amz-date: " + time);

  std::map<std::string, std::string> headers;
  for (const std::string& line : request.headers) {
    const size_t colon = line.find(':');
    headers[absl::AsciiStrToLower(line.substr(0, colon))] = TrimWhitespace(line.substr(colon + 1));
  }
  std::string canonical_headers;
  for (const auto& [name, value] : headers)
    canonical_headers += fmt::format("{}:{}\n", name, value);
  const std::string signed_headers = fmt::format("{}", fmt::join(std::views::keys(headers), ";"));
  const std::string canonical_request = fmt::format(
      "{}\n{}\n{}\n{}\n{}\n{}", request.method, address.substr(path_start, path_end - path_start),
      address.substr(std::min(path_end + 1, address.size())), canonical_headers, signed_headers,
      headers.at("x-amz-content-sha256"));

  const std::vector<std::string> scope = {time.substr(0, 8), region, "s3", "aws4_request"};
  std::string key = "AWS4" + credentials.secret;
  for (const std::string& component : scope) key = ComputeHmac(key, component);
  const std::string string_to_sign =
      fmt::format("AWS4-HMAC-SHA256\n{}\n{}\n{}", time, fmt::join(scope, "/"),
                  ComputeSha256Hex(canonical_request));
  request.headers.push_back(fmt::format(
      "Authorization: AWS4-HMAC-SHA256 Credential={}/{}, SignedHeaders={}, Signature={}",
      credentials.key_id, fmt::join(scope, "/"), signed_headers,
      absl::BytesToHexString(ComputeHmac(key, string_to_sign))));
}

}  // namespace faro::s3
