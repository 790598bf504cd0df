#include "common/fs/s3/settings.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <unistd.h>

#include <algorithm>
#include <sstream>

#include "common/base/bytes.h"
#include "common/base/error.h"
#include "common/base/machine.h"
#include "common/base/text.h"

namespace faro::s3 {
namespace {

// Returns the content of the file that `variable` names, by default ~/.aws/`default_name`, or "" if
// it is not readable.
std::string ReadSharedFile(const char* variable, const std::string& default_name) {
  std::string path = GetEnvironmentVariable(variable, "~/.aws/" + default_name);
  if (path.starts_with("~/")) path.replace(0, 1, GetEnvironmentVariable("HOME"));
  if (access(path.c_str(), R_OK) != 0) return "";
  std::string text(kMiB + 1, '\0');
  text.resize(File::Open(path).Read(text));
  if (text.size() > kMiB) throw Error(ErrorKind::kHost, "{} is larger than 1 MiB", path);
  if (constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf"; text.starts_with(kByteOrderMark))
    text.erase(0, kByteOrderMark.size());
  return text;
}

// In the config file, a section title is `kind` ("profile" or "services") followed by `name`;
// `kind` is optional for the default profile. The credentials file has no kinds.
bool MatchesSectionTitle(std::string_view title, const std::string& name, const std::string& kind) {
  if (!kind.empty() && title.starts_with(kind + " ")) {
    const std::string_view section_name = TrimWhitespace(title.substr(kind.size()));
    return section_name == name || section_name == '"' + name + '"' ||
           section_name == "'" + name + "'";
  }
  return title == name && (kind.empty() || (kind == "profile" && name == "default"));
}

void ReadSection(const std::string& text, const std::string& kind, Profile& profile) {
  std::istringstream lines(text);
  bool is_in_section = false;
  size_t key_indent = std::string::npos;
  std::string parent_key;
  for (std::string untrimmed_line; std::getline(lines, untrimmed_line);) {
    const std::string_view line = TrimWhitespace(untrimmed_line);
    if (line.empty() || line.starts_with('#') || line.starts_with(';')) continue;
    if (line.starts_with('[')) {
      is_in_section = MatchesSectionTitle(TrimWhitespace(line.substr(1, line.find(']') - 1)),
                                          profile.name, kind);
      profile.exists |= is_in_section;
      key_indent = std::string::npos;
      continue;
    }
    const size_t indent = line.data() - untrimmed_line.data();
    const size_t equals = line.find_first_of("=:");
    if (!is_in_section || equals == std::string_view::npos) continue;
    std::string key = absl::AsciiStrToLower(std::string(TrimWhitespace(line.substr(0, equals))));
    // A line that is indented more belongs to the key above, as below "s3 =".
    if (indent > key_indent) {
      key = fmt::format("{}.{}", parent_key, key);
    } else {
      key_indent = indent;
      parent_key = key;
    }
    profile.values[key] = TrimWhitespace(line.substr(equals + 1));
  }
}

// The section of the config file that the profile's `services` names, if it names one.
Profile ReadServices(const Profile& profile) {
  Profile services{.name = profile.Get("services")};
  if (services.name.empty()) return services;
  ReadSection(ReadSharedFile("AWS_CONFIG_FILE", "config"), "services", services);
  if (!services.exists) {
    throw Error(ErrorKind::kHost,
                "the AWS profile {} names [services {}], which the config file lacks", profile.name,
                services.name);
  }
  return services;
}

// Resolves the endpoint with the precedence of Amazon's tools. `service` is "s3" or "sts".
std::string ResolveEndpoint(const std::string& service, const Profile& profile) {
  const std::string variable = "AWS_ENDPOINT_URL_" + absl::AsciiStrToUpper(service);
  std::string endpoint =
      GetEnvironmentVariable(variable.c_str(), GetEnvironmentVariable("AWS_ENDPOINT_URL"));
  if (endpoint.empty()) endpoint = ReadServices(profile).Get(service + ".endpoint_url");
  if (endpoint.empty()) endpoint = profile.Get("endpoint_url");
  while (endpoint.ends_with('/')) endpoint.pop_back();
  return endpoint;
}

Settings::AddressingStyle ParseAddressingStyle(const Profile& profile) {
  const std::string style = profile.Get("s3.addressing_style");
  if (style.empty() || style == "auto") return Settings::AddressingStyle::kAuto;
  if (style == "path") return Settings::AddressingStyle::kPath;
  if (style == "virtual") return Settings::AddressingStyle::kVirtual;
  throw Error(ErrorKind::kHost,
              "the AWS profile {} has addressing_style {}; expected auto, path or virtual",
              profile.name, QuoteText(style));
}

Settings ReadSettings() {
  const Profile profile = Profile::Read();
  std::string region =
      GetEnvironmentVariable("AWS_REGION", profile.Get("AWS_DEFAULT_REGION", "region"));
  if (region.empty()) region = "us-east-1";
  if (!IsValidRegion(region))
    throw Error(ErrorKind::kHost, "{} is not a valid region name; see AWS_REGION",
                QuoteText(region));
  uint32_t seconds = 0;
  if (!absl::SimpleAtoi(GetEnvironmentVariable("FARO_S3_TIMEOUT", "30"), &seconds) || seconds == 0)
    throw Error(ErrorKind::kHost,
                "FARO_S3_TIMEOUT is {}; expected a positive integer number of seconds",
                QuoteText(GetEnvironmentVariable("FARO_S3_TIMEOUT")));
  return {.region = region,
          .s3_endpoint = ResolveEndpoint("s3", profile),
          .sts_endpoint = ResolveEndpoint("sts", profile),
          .addressing_style = ParseAddressingStyle(profile),
          .ca_bundle = profile.Get("AWS_CA_BUNDLE", "ca_bundle"),
          .idle_timeout = std::chrono::seconds(seconds)};
}

}  // namespace

Profile Profile::Read() {
  Profile profile{.name = GetEnvironmentVariable(
                      "AWS_PROFILE", GetEnvironmentVariable("AWS_DEFAULT_PROFILE", "default"))};
  ReadSection(ReadSharedFile("AWS_CONFIG_FILE", "config"), "profile", profile);
  ReadSection(ReadSharedFile("AWS_SHARED_CREDENTIALS_FILE", "credentials"), "", profile);
  return profile;
}

std::string Profile::Get(const std::string& key) const {
  const auto found = values.find(key);
  return found == values.end() ? "" : found->second;
}

std::string Profile::Get(const char* variable, const std::string& key) const {
  return GetEnvironmentVariable(variable, Get(key));
}

const Settings& GetSettings() {
  static const Settings& settings = *new Settings(ReadSettings());  // Threads may outlive main.
  return settings;
}

bool IsValidRegion(std::string_view text) {
  const auto is_allowed = [](char c) { return absl::ascii_isalnum(c) || c == '-' || c == '_'; };
  return !text.empty() && text.size() <= 63 && std::ranges::all_of(text, is_allowed);
}

std::string GetRegionDomain(const std::string& region) {
  return region + (region.starts_with("cn-") ? ".amazonaws.com.cn" : ".amazonaws.com");
}

}  // namespace faro::s3
