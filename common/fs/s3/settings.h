#pragma once

// Settings from the AWS_* variables and the shared files, interpreted as by Amazon's own tools.

#include <chrono>
#include <map>
#include <string>

namespace faro::s3 {

// The section that AWS_PROFILE names. Values in ~/.aws/credentials override those in ~/.aws/config.
struct Profile {
  static Profile Read();

  // Returns the value of `key`, or "" if it is not set.
  std::string Get(const std::string& key) const;
  // Returns the value of the environment `variable`, or else the value of `key`.
  std::string Get(const char* variable, const std::string& key) const;

  std::string name;
  bool exists = false;
  // A nested setting has a key such as "s3.addressing_style".
  std::map<std::string, std::string> values;
};

struct Settings {
  enum class AddressingStyle { kAuto, kPath, kVirtual };

  std::string region;
  std::string s3_endpoint;   // No trailing slash. Empty for Amazon's endpoint.
  std::string sts_endpoint;  // Same format as `s3_endpoint`.
  AddressingStyle addressing_style;
  std::string ca_bundle;
  std::chrono::seconds idle_timeout;
};

// Returns the settings, which are read at the first call and then cached.
const Settings& GetSettings();

// Whether `text` is valid as the region in a host name and in a signature.
bool IsValidRegion(std::string_view text);
// Returns the domain of `region`, such as "eu-west-1.amazonaws.com".
std::string GetRegionDomain(const std::string& region);

}  // namespace faro::s3
