#include "common/rpc/certificates.h"

#include <arpa/inet.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <memory>

#include "common/base/error.h"
#include "common/base/ids.h"
#include "common/base/text.h"

namespace faro::rpc {
namespace {

template <class T, auto kFree>
using Owned = std::unique_ptr<T, std::integral_constant<decltype(kFree), kFree>>;
using Key = Owned<EVP_PKEY, EVP_PKEY_free>;
using Certificate = Owned<X509, X509_free>;
using Stream = Owned<BIO, BIO_free>;

void CheckOpenSslResult(bool succeeded) {
  if (!succeeded) throw Error(ErrorKind::kInternal, "OpenSSL failed to create a certificate");
}

struct Identity {
  Key key{EVP_EC_gen("P-256")};
  Certificate certificate{X509_new()};
};

// If `issuer` is null, the certificate is self-signed.
Identity IssueCertificate(const std::string& name, const Identity* issuer,
                          std::initializer_list<std::pair<int, std::string>> extensions) {
  Identity identity;
  CheckOpenSslResult(identity.key && identity.certificate);
  if (issuer == nullptr) issuer = &identity;
  X509* const certificate = identity.certificate.get();
  X509_set_version(certificate, X509_VERSION_3);
  ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate),
                          std::stoull(GenerateRandomHex(15), nullptr, 16));
  X509_time_adj_ex(X509_getm_notBefore(certificate), -1, 0, nullptr);  // Allows for clock skew.
  X509_time_adj_ex(X509_getm_notAfter(certificate), 3650, 0, nullptr);
  X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "CN", MBSTRING_ASC,
                             reinterpret_cast<const unsigned char*>(name.c_str()), -1, -1, 0);
  X509_set_issuer_name(certificate, X509_get_subject_name(issuer->certificate.get()));
  X509_set_pubkey(certificate, identity.key.get());

  X509V3_CTX context{};
  X509V3_set_ctx(&context, issuer->certificate.get(), certificate, nullptr, nullptr, 0);
  for (const auto& [id, value] : extensions) {
    const Owned<X509_EXTENSION, X509_EXTENSION_free> extension(
        X509V3_EXT_conf_nid(nullptr, &context, id, value.c_str()));
    CheckOpenSslResult(extension && X509_add_ext(certificate, extension.get(), -1) == 1);
  }
  CheckOpenSslResult(X509_sign(certificate, issuer->key.get(), EVP_sha256()) > 0);
  return identity;
}

std::string WriteToString(const auto& write) {
  const Stream stream(BIO_new(BIO_s_mem()));
  CheckOpenSslResult(write(stream.get()) == 1);
  char* data = nullptr;
  const size_t size = BIO_get_mem_data(stream.get(), &data);
  return {data, size};
}

auto ParsePem(const std::string& pem, auto parse) {
  return parse(Stream(BIO_new_mem_buf(pem.c_str(), -1)).get(), nullptr, nullptr, nullptr);
}

std::string FormatSubjectAltName(const std::string& host) {
  in6_addr ignored{};
  if (inet_pton(AF_INET, host.c_str(), &ignored) == 1 ||
      inet_pton(AF_INET6, host.c_str(), &ignored) == 1) {
    return "IP:" + host;
  }
  const auto is_allowed = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '.' || c == '_';
  };
  if (host.empty() || !std::ranges::all_of(host, is_allowed)) {
    throw Error(ErrorKind::kUsage, "{} is not a valid host name or IP address", QuoteText(host));
  }
  return "DNS:" + host;
}

}  // namespace

Credentials MakeCertificates(const std::vector<std::string>& hosts) {
  std::string names = fmt::format("DNS:{},DNS:localhost,IP:127.0.0.1", kServerName);
  for (const std::string& host : hosts) names += "," + FormatSubjectAltName(host);
  const Identity authority =
      IssueCertificate("Faro CA " + GenerateRandomHex(8), nullptr,
                       {{NID_basic_constraints, "critical,CA:TRUE,pathlen:0"},
                        {NID_key_usage, "critical,keyCertSign"},
                        {NID_subject_key_identifier, "hash"}});
  const Identity server = IssueCertificate(kServerName, &authority,
                                           {{NID_basic_constraints, "critical,CA:FALSE"},
                                            {NID_key_usage, "critical,digitalSignature"},
                                            {NID_ext_key_usage, "serverAuth"},
                                            {NID_authority_key_identifier, "keyid"},
                                            {NID_subject_alt_name, names}});
  return {.authority = WriteToString(
              [&](BIO* out) { return PEM_write_bio_X509(out, authority.certificate.get()); }),
          .certificate = WriteToString(
              [&](BIO* out) { return PEM_write_bio_X509(out, server.certificate.get()); }),
          .key = WriteToString([&](BIO* out) {
            return PEM_write_bio_PrivateKey(out, server.key.get(), nullptr, nullptr, 0, nullptr,
                                            nullptr);
          })};
}

bool KeyMatchesCertificate(const Credentials& credentials) {
  const Certificate certificate(ParsePem(credentials.certificate, PEM_read_bio_X509));
  const Key key(ParsePem(credentials.key, PEM_read_bio_PrivateKey));
  return certificate && key && X509_check_private_key(certificate.get(), key.get()) == 1;
}

bool CertificateMatchesHost(const Credentials& credentials, const std::string& host) {
  const Certificate certificate(ParsePem(credentials.certificate, PEM_read_bio_X509));
  // OpenSSL treats a leading dot as a wildcard for any subdomain.
  return certificate && !host.starts_with('.') &&
         (X509_check_host(certificate.get(), host.data(), host.size(), 0, nullptr) == 1 ||
          X509_check_ip_asc(certificate.get(), host.c_str(), 0) == 1);
}

void CheckValidityPeriod(const std::string& pem, const fs::path& path) {
  const Certificate certificate(ParsePem(pem, PEM_read_bio_X509));
  if (!certificate) throw Error(ErrorKind::kBadInput, "{} is not a certificate", path.native());
  const ASN1_TIME* const start = X509_get0_notBefore(certificate.get());
  const ASN1_TIME* const end = X509_get0_notAfter(certificate.get());
  if (X509_cmp_timeframe(nullptr, start, end) == 0) return;
  const auto format_time = [](const ASN1_TIME* time) {
    return WriteToString(
        [&](BIO* out) { return ASN1_TIME_print_ex(out, time, ASN1_DTFLGS_ISO8601); });
  };
  throw Error(ErrorKind::kBadInput,
              "{} has expired or is not yet valid: its validity period is {} to {}. Check this "
              "host's clock, or remove the credentials and run `faro credentials` again",
              path.native(), format_time(start), format_time(end));
}

}  // namespace faro::rpc
