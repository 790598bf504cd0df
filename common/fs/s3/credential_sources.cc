#include "common/fs/s3/credential_sources.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/time/time.h>
#include <arpa/inet.h>
#include <sys/mman.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <pugixml.hpp>

#include "common/base/bytes.h"
#include "common/base/machine.h"
#include "common/base/process.h"
#include "common/base/text.h"
#include "common/base/wait.h"
#include "common/fs/s3/http.h"
#include "common/fs/s3/settings.h"

namespace faro::s3 {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMaxResponseSize = 64 * kKiB;
constexpr auto kProcessTimeout = 60s;
constexpr const char* kSourceVariable = "FARO_S3_CREDENTIALS";

// Key ids and tokens are sent in HTTP headers, so they must not contain white space or control
// characters.
bool IsGraphicAscii(std::string_view text) {
  return std::ranges::all_of(text, absl::ascii_isgraph);
}

Credentials ValidateCredentials(Credentials credentials, const std::string& expiry = "") {
  const auto& [key_id, secret, token, unused_expiry, source] = credentials;
  if (key_id.empty() || secret.empty())
    throw Error(ErrorKind::kHost, "{} lacks an access key or its secret", source);
  if (!IsGraphicAscii(key_id) || !IsGraphicAscii(token))
    throw Error(ErrorKind::kHost, "{} has a space or a line break in its key or token", source);
  if (expiry.empty()) return credentials;
  absl::Time time;
  if (!absl::ParseTime(absl::RFC3339_full, expiry, &time, nullptr))
    throw Error(ErrorKind::kHost, "{} returned Expiration {}; expected an RFC 3339 timestamp",
                source, QuoteText(expiry));
  credentials.expiry = absl::ToChronoTime(time);
  return credentials;
}

// `token_name` is "SessionToken" for a credential_process, and "Token" for the HTTP endpoints.
Credentials ParseJsonCredentials(const std::string& text, const char* token_name,
                                 const std::string& source) {
  const auto json = nlohmann::json::parse(text, nullptr, false);
  if (!json.is_object()) throw Error(ErrorKind::kHost, "{} returned no JSON object", source);
  const auto get_field = [&](const char* name) {
    return json.contains(name) && json[name].is_string() ? json[name].get<std::string>() : "";
  };
  return ValidateCredentials(
      {get_field("AccessKeyId"), get_field("SecretAccessKey"), get_field(token_name), {}, source},
      get_field("Expiration"));
}

std::string ReadTrimmedPrefix(const File& file) {
  std::string text(kMaxResponseSize, '\0');
  text.resize(file.ReadAt(0, text));
  return std::string(TrimWhitespace(text));
}

// Sends `request` and returns the response body. Throws, naming `source`, unless the status is 200.
std::string FetchResponseBody(HttpRequest request, const std::string& source,
                              const std::stop_token& stop) {
  request.max_response_size = kMaxResponseSize;
  Response response;
  try {
    response = SendHttpRequest(request, stop);
  } catch (const Error& error) {
    throw Error(error.kind(), "{} did not respond: {}", source, error.what());
  }
  if (response.status == 200) return std::move(response.body);
  pugi::xml_document document;
  document.load_buffer(response.body.data(), response.body.size());
  const pugi::xml_node error = document.child("ErrorResponse").child("Error");
  const std::string_view code = error.child_value("Code");
  const bool is_transient = response.status >= 500 || response.status == 429 ||
                            code == "Throttling" || code == "IDPCommunicationError";
  const std::string cause = fmt::format(" {}: {}", code, error.child_value("Message"));
  throw Error(is_transient ? ErrorKind::kUnavailable : ErrorKind::kHost, "{} returned HTTP {}{}",
              source, response.status,
              code.empty() ? "" : EscapeToSingleLine(TruncateText(cause, 500)));
}

Credentials FetchProcessCredentials(const Profile& profile, const std::stop_token& stop) {
  const std::string source = "the credential_process of the profile " + QuoteText(profile.name);
  const File out(memfd_create("stdout", MFD_CLOEXEC), source);
  const File errors(memfd_create("stderr", MFD_CLOEXEC), source);
  Process process({.arguments = {"/bin/sh", "-c", profile.Get("credential_process")},
                   .descriptors = {{1, out.descriptor()}, {2, errors.descriptor()}}});
  const auto deadline = std::chrono::steady_clock::now() + kProcessTimeout;
  for (bool has_exited = false; !has_exited;) {
    has_exited = process.WaitForExit(20ms);
    ThrowIfStopped(stop);
    if (out.GetSize() + errors.GetSize() > kMaxResponseSize)
      throw Error(ErrorKind::kHost, "{} printed more than {}", source,
                  FormatSize(kMaxResponseSize));
    if (std::chrono::steady_clock::now() > deadline)
      throw Error(ErrorKind::kHost, "{} timed out after {} s", source, kProcessTimeout.count());
  }
  if (const ExitStatus status = process.Reap(); !status.ok()) {
    throw Error(ErrorKind::kHost, "{} {}: {}", source, status.Describe(),
                EscapeToSingleLine(TruncateText(ReadTrimmedPrefix(errors), 500)));
  }
  return ParseJsonCredentials(ReadTrimmedPrefix(out), "SessionToken", source);
}

Credentials FetchWebIdentityCredentials(const Profile& profile, const std::string& token_file,
                                        const std::stop_token& stop) {
  const std::string role = profile.Get("AWS_ROLE_ARN", "role_arn");
  if (role.empty()) throw Error(ErrorKind::kHost, "a web identity token needs AWS_ROLE_ARN");
  const std::string session = profile.Get("AWS_ROLE_SESSION_NAME", "role_session_name");
  // The file is read each time, because its owner replaces the token.
  const std::string form = fmt::format(
      "Action=AssumeRoleWithWebIdentity&Version=2011-06-15&RoleArn={}&RoleSessionName={}"
      "&WebIdentityToken={}",
      PercentEncode(role), PercentEncode(session.empty() ? "faro" : session),
      PercentEncode(ReadTrimmedPrefix(File::Open(token_file))));
  const Settings& settings = GetSettings();
  const std::string endpoint = settings.sts_endpoint.empty()
                                   ? "https://sts." + GetRegionDomain(settings.region)
                                   : settings.sts_endpoint;
  const std::string source = "STS, for the role " + EscapeToSingleLine(role) + ",";
  const std::string reply =
      FetchResponseBody({.method = "POST",
                         .address = endpoint + "/",
                         .headers = {"Content-Type: application/x-www-form-urlencoded"},
                         .body = form,
                         .idle_timeout = settings.idle_timeout},
                        source, stop);
  pugi::xml_document document;
  document.load_buffer(reply.data(), reply.size());
  const pugi::xml_node found = document.first_element_by_path(
      "AssumeRoleWithWebIdentityResponse/AssumeRoleWithWebIdentityResult/Credentials");
  return ValidateCredentials({found.child_value("AccessKeyId"),
                              found.child_value("SecretAccessKey"),
                              found.child_value("SessionToken"),
                              {},
                              "the role " + EscapeToSingleLine(role)},
                             found.child_value("Expiration"));
}

// The token and the keys must not cross a network over plain HTTP.
bool IsSafeForSecrets(const std::string& address) {
  const std::string host = ParseHost(address);
  in_addr ipv4_address{};
  const bool is_loopback = inet_pton(AF_INET, host.c_str(), &ipv4_address) == 1 &&
                           ntohl(ipv4_address.s_addr) >> 24 == IN_LOOPBACKNET;
  return address.starts_with("https://") || is_loopback || host == "localhost" || host == "[::1]" ||
         host == "169.254.170.2" || host == "169.254.170.23" || host == "[fd00:ec2::23]";
}

std::string GetContainerEndpoint() {
  const std::string path = GetEnvironmentVariable("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI");
  return path.empty() ? GetEnvironmentVariable("AWS_CONTAINER_CREDENTIALS_FULL_URI")
                      : "http://169.254.170.2" + path;
}

Credentials FetchContainerCredentials(const std::string& address, const std::stop_token& stop) {
  const std::string source = "the container's credentials endpoint";
  if (!IsSafeForSecrets(address)) {
    throw Error(ErrorKind::kHost, "{} must be HTTPS, loopback, or the agent of ECS or EKS, not {}",
                source, QuoteText(ParseHost(address)));
  }
  HttpRequest request{.method = "GET", .address = address, .bypasses_proxy = true};
  const std::string file = GetEnvironmentVariable("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
  const std::string token = file.empty()
                                ? GetEnvironmentVariable("AWS_CONTAINER_AUTHORIZATION_TOKEN")
                                : ReadTrimmedPrefix(File::Open(file));
  if (token.find_first_of("\r\n") != std::string::npos)
    throw Error(ErrorKind::kHost, "the token for {} has a line break", source);
  if (!token.empty()) request.headers.push_back("Authorization: " + token);
  return ParseJsonCredentials(FetchResponseBody(request, source, stop), "Token", source);
}

// Uses version 2 of the instance metadata service, which first requires a session token.
Credentials FetchInstanceCredentials(const Profile& profile, const std::stop_token& stop) {
  if (absl::EqualsIgnoreCase(GetEnvironmentVariable("AWS_EC2_METADATA_DISABLED"), "true"))
    throw Error(ErrorKind::kHost, "AWS_EC2_METADATA_DISABLED forbids {}=instance", kSourceVariable);
  std::string endpoint =
      profile.Get("AWS_EC2_METADATA_SERVICE_ENDPOINT", "ec2_metadata_service_endpoint");
  if (endpoint.empty()) endpoint = "http://169.254.169.254";
  while (endpoint.ends_with('/')) endpoint.pop_back();
  const auto fetch_metadata = [&](const char* method, const std::string& path,
                                  const std::string& header) {
    const HttpRequest request{.method = method,
                              .address = endpoint + "/latest/" + path,
                              .headers = {header},
                              .bypasses_proxy = true};
    return std::string(
        TrimWhitespace(FetchResponseBody(request, "the instance's metadata service", stop)));
  };
  const std::string token =
      fetch_metadata("PUT", "api/token", "x-aws-ec2-metadata-token-ttl-seconds: 300");
  if (!IsGraphicAscii(token))
    throw Error(ErrorKind::kHost, "the metadata service at {} returned an invalid token", endpoint);
  const std::string header = "x-aws-ec2-metadata-token: " + token;
  const std::string roles = "meta-data/iam/security-credentials/";
  const std::string role = fetch_metadata("GET", roles, header);
  return ParseJsonCredentials(fetch_metadata("GET", roles + PercentEncode(role, "+=,@"), header),
                              "Token", "the instance's role " + QuoteText(role));
}

std::optional<Credentials> FetchProfileCredentials(const Profile& profile,
                                                   const std::stop_token& stop) {
  const std::string source = "the profile " + QuoteText(profile.name);
  if (!profile.exists && profile.name != "default")
    throw Error(ErrorKind::kHost, "{} is in neither ~/.aws/config nor ~/.aws/credentials", source);
  // If one of these keys is set, the profile's own access keys are not the identity that it
  // represents.
  for (const char* key : {"role_arn", "sso_session", "sso_start_url"}) {
    if (profile.Get(key).empty()) continue;
    throw Error(ErrorKind::kHost,
                "{} has {}, which requires the AWS CLI; use another profile that has "
                "`credential_process = aws configure export-credentials --profile {}`",
                source, key, EscapeToSingleLine(profile.name));
  }
  if (!profile.Get("aws_access_key_id").empty()) {
    return ValidateCredentials({profile.Get("aws_access_key_id"),
                                profile.Get("aws_secret_access_key"),
                                profile.Get("aws_session_token"),
                                {},
                                source});
  }
  if (!profile.Get("credential_process").empty()) return FetchProcessCredentials(profile, stop);
  return std::nullopt;
}

}  // namespace

Credentials FetchCredentials(const std::stop_token& stop) {
  const Profile profile = Profile::Read();
  const std::string source_name = absl::AsciiStrToLower(GetEnvironmentVariable(kSourceVariable));
  if (source_name == "none")
    return {.source = fmt::format("nobody, since {}=none", kSourceVariable)};
  if (source_name == "instance") return FetchInstanceCredentials(profile, stop);
  if (!source_name.empty())
    throw Error(ErrorKind::kHost, "{} is {}; expected instance or none", kSourceVariable,
                QuoteText(source_name));

  if (const std::string key_id = GetEnvironmentVariable("AWS_ACCESS_KEY_ID"); !key_id.empty()) {
    const std::string secret = GetEnvironmentVariable("AWS_SECRET_ACCESS_KEY");
    if (secret.empty())
      throw Error(ErrorKind::kHost, "AWS_ACCESS_KEY_ID is set, but AWS_SECRET_ACCESS_KEY is not");
    return ValidateCredentials(
        {key_id, secret, GetEnvironmentVariable("AWS_SESSION_TOKEN"), {}, "AWS_ACCESS_KEY_ID"});
  }
  const std::string token_file =
      profile.Get("AWS_WEB_IDENTITY_TOKEN_FILE", "web_identity_token_file");
  if (!token_file.empty()) return FetchWebIdentityCredentials(profile, token_file, stop);
  if (std::optional<Credentials> credentials = FetchProfileCredentials(profile, stop))
    return *credentials;
  if (const std::string address = GetContainerEndpoint(); !address.empty())
    return FetchContainerCredentials(address, stop);
  throw Error(ErrorKind::kHost,
              "there are no credentials on {}. The coordinator and each worker need "
              "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or a profile in ~/.aws; or set "
              "{}=instance for an EC2 instance's role, or {}=none for a public bucket",
              GetHostName(), kSourceVariable, kSourceVariable);
}

}  // namespace faro::s3
