#pragma once

#include "common/rpc/credentials.h"

namespace faro::rpc {

// Creates a certificate authority, and a server key and certificate for kServerName and `hosts`,
// valid for ten years. The authority's private key is discarded, so it never signs anything else.
Credentials MakeCertificates(const std::vector<std::string>& hosts);

// Whether `credentials.key` is the private key of `credentials.certificate`.
bool KeyMatchesCertificate(const Credentials& credentials);

// Whether `credentials.certificate` is valid for `host`, which is a host name or an IP address.
bool CertificateMatchesHost(const Credentials& credentials, const std::string& host);

// Throws kBadInput unless the certificate `pem`, which was read from `path`, is valid now.
void CheckValidityPeriod(const std::string& pem, const fs::path& path);

}  // namespace faro::rpc
