#include "common/rpc/page_session.h"

#include <absl/strings/numbers.h>
#include <fmt/format.h>
#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include <array>

#include "common/base/error.h"

namespace faro::rpc {

std::string MakeSessionKey(std::string_view token, int64_t expiry_unix_ms) {
  const std::string message = fmt::format("faro status page until {}", expiry_unix_ms);
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  if (HMAC(EVP_sha256(), token.data(), static_cast<int>(token.size()),
           reinterpret_cast<const unsigned char*>(message.data()), message.size(), digest.data(),
           nullptr) == nullptr) {
    throw Error(ErrorKind::kInternal, "OpenSSL could not compute HMAC-SHA256");
  }
  return fmt::format("{}-{:02x}", expiry_unix_ms, fmt::join(digest, ""));
}

bool IsValidSessionKey(std::string_view key, std::string_view token, int64_t now_unix_ms) {
  int64_t expiry_unix_ms = 0;
  if (!absl::SimpleAtoi(std::string(key.substr(0, key.find('-'))), &expiry_unix_ms) ||
      expiry_unix_ms <= now_unix_ms) {
    return false;
  }
  const std::string expected = MakeSessionKey(token, expiry_unix_ms);
  return key.size() == expected.size() &&
         CRYPTO_memcmp(key.data(), expected.data(), expected.size()) == 0;
}

}  // namespace faro::rpc
