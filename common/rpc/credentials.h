#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/base/file.h"

namespace faro::rpc {

// The protocol version of cluster.proto and services.proto. A coordinator also accepts workers of
// kFirstClusterProtocol, which support neither paging, nor stages between two shuffles, nor steps.
inline constexpr uint32_t kClusterProtocol = 3;
inline constexpr uint32_t kFirstClusterProtocol = 1;
inline constexpr uint32_t kFirstProtocolWithSteps = 3;

// The name in every server's certificate. The authority signs for one cluster only, so the
// certificate proves cluster membership regardless of the server's address.
inline constexpr const char* kServerName = "faro-cluster";

// The token and TLS material that a process needs to make or accept calls.
struct Credentials {
  std::string token;
  // In PEM format. An empty `authority` disables TLS. Only servers have `certificate` and `key`.
  std::string authority;
  std::string certificate;
  std::string key;
  bool insecure = false;  // Allows a non-loopback address without TLS.

  bool has_tls() const { return !authority.empty(); }
  // Compares `presented_token` with `token` in constant time.
  bool MatchesToken(std::string_view presented_token) const;
};

// The paths of the credential files. TLS is enabled if ca.pem is in the token's directory.
struct CredentialFiles {
  fs::path token = GetDefaultTokenPath();
  bool insecure = false;  // Disables TLS even if ca.pem exists.

  static fs::path GetDefaultTokenPath();
  fs::path authority() const { return token.parent_path() / "ca.pem"; }
  fs::path certificate() const { return token.parent_path() / "server.pem"; }
  fs::path key() const { return token.parent_path() / "server.key"; }

  // Writes a new random token with mode 0600, unless the token file exists.
  void MakeTokenIfAbsent() const;
  // Writes the TLS files unless they exist, and returns whether it wrote them. Browsers accept the
  // certificate for `hosts`.
  bool MakeCertificatesIfAbsent(const std::vector<std::string>& hosts) const;

  Credentials Load() const;
  Credentials LoadForServer() const;
};

}  // namespace faro::rpc
