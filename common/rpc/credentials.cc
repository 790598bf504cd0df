#include "common/rpc/credentials.h"

#include <absl/strings/ascii.h>
#include <openssl/crypto.h>
#include <unistd.h>

#include <algorithm>

#include "common/base/directory.h"
#include "common/base/error.h"
#include "common/base/ids.h"
#include "common/base/machine.h"
#include "common/rpc/certificates.h"

namespace faro::rpc {
namespace {

// Writes a temporary file and hard-links it to `path`, so that no reader sees partial content and
// an existing file is never replaced.
void WriteFileIfAbsent(const fs::path& path, std::string_view content) {
  MakeDirectories(fs::absolute(path).parent_path());
  const ScopedPath temp_file(path.native() + "." + GenerateRandomHex(8));
  const File file = File::Create(temp_file.path(), 0600);
  file.Write(content);
  file.Sync();
  if (link(temp_file.path().c_str(), path.c_str()) != 0 && errno != EEXIST) {
    throw MakeSystemError("create", path.native());
  }
}

std::string ReadPem(const fs::path& path) {
  std::string content = File::Open(path).ReadToEnd();
  if (!content.contains("-----BEGIN ")) {
    throw Error(ErrorKind::kBadInput, "{} is not in PEM format", path.native());
  }
  return content;
}

}  // namespace

bool Credentials::MatchesToken(std::string_view presented_token) const {
  return presented_token.size() == token.size() &&
         CRYPTO_memcmp(presented_token.data(), token.data(), token.size()) == 0;
}

fs::path CredentialFiles::GetDefaultTokenPath() {
  const fs::path config =
      GetEnvironmentVariable("XDG_CONFIG_HOME", GetEnvironmentVariable("HOME") + "/.config");
  return GetEnvironmentVariable("FARO_TOKEN_FILE", config / "faro/token");
}

void CredentialFiles::MakeTokenIfAbsent() const {
  if (!fs::exists(token)) WriteFileIfAbsent(token, GenerateRandomHex(64) + "\n");
}

bool CredentialFiles::MakeCertificatesIfAbsent(const std::vector<std::string>& hosts) const {
  if (fs::exists(authority())) {
    for (const std::string& host : hosts) {
      if (CertificateMatchesHost({.certificate = ReadPem(certificate())}, host)) continue;
      throw Error(ErrorKind::kBadInput,
                  "the existing {} is not valid for --host {}. To add a host, remove ca.pem, "
                  "server.pem and server.key, run this again with every --host, and copy the new "
                  "files to all servers and clients",
                  certificate().native(), host);
    }
    return false;
  }
  if (fs::exists(key()) || fs::exists(certificate())) {
    throw Error(ErrorKind::kBadInput,
                "{} is missing; remove {} and {} to regenerate the certificates",
                authority().native(), key().native(), certificate().native());
  }
  const Credentials generated = MakeCertificates(hosts);
  WriteFileIfAbsent(key(), generated.key);
  WriteFileIfAbsent(certificate(), generated.certificate);
  WriteFileIfAbsent(authority(), generated.authority);
  return true;
}

Credentials CredentialFiles::Load() const {
  if (!fs::exists(token)) {
    throw Error(ErrorKind::kNotFound,
                "there is no token file at {}; copy the coordinator's there, or pass --token-file",
                token.native());
  }
  Credentials credentials{File::Open(token).ReadToEnd()};
  absl::StripAsciiWhitespace(&credentials.token);
  // gRPC aborts the process if metadata contains anything but printable ASCII.
  constexpr size_t kMaxTokenLength = 1024;
  if (credentials.token.empty() || credentials.token.size() > kMaxTokenLength ||
      !std::ranges::all_of(credentials.token, absl::ascii_isgraph)) {
    throw Error(ErrorKind::kBadInput,
                "{} must contain a token: one word of at most {} ASCII characters", token.native(),
                kMaxTokenLength);
  }
  credentials.insecure = insecure;
  if (!insecure && fs::exists(authority())) credentials.authority = ReadPem(authority());
  return credentials;
}

Credentials CredentialFiles::LoadForServer() const {
  Credentials credentials = Load();
  if (credentials.has_tls()) {
    credentials.certificate = ReadPem(certificate());
    credentials.key = ReadPem(key());
    CheckValidityPeriod(credentials.authority, authority());
    CheckValidityPeriod(credentials.certificate, certificate());
    if (!KeyMatchesCertificate(credentials)) {
      throw Error(ErrorKind::kBadInput, "{} is not the key of {}", key().native(),
                  certificate().native());
    }
  }
  return credentials;
}

}  // namespace faro::rpc
