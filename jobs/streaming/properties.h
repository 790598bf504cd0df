#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace faro::streaming {

// Hadoop's configuration. Deprecated property names are stored under their current names. An
// invalid value throws kUsage.
class Properties {
 public:
  void Set(const std::string& name, const std::string& value);
  // Reads Hadoop's XML from `path`; `name` is for messages. Returns false if the file also has
  // XInclude elements, which are not read.
  [[nodiscard]] bool Load(const std::string& path, const std::string& name);

  // Returns the value of `name`, with each ${other.property} expanded.
  std::optional<std::string> Find(const std::string& name) const;
  // Returns `fallback` if the value is unset or empty.
  std::string GetString(const std::string& name, const std::string& fallback = "") const;
  // Throws if the value is empty or an escape sequence such as \t, which nothing decodes.
  std::string GetSeparator(const std::string& name, const std::string& fallback = "\t") const;
  // Returns the value without surrounding whitespace, as needed for a class name.
  std::string GetTrimmed(const std::string& name, const std::string& fallback = "") const;
  int64_t GetInteger(const std::string& name, int64_t fallback, int64_t min_value = 0,
                     int64_t max_value = INT32_MAX) const;
  bool GetBoolean(const std::string& name, bool fallback) const;

  // Returns the properties whose names start with `prefix`, keyed by the name without the prefix.
  std::map<std::string, std::string> FindWithPrefix(const std::string& prefix) const;
  // Returns each property as an environment variable for a task.
  std::map<std::string, std::string> ToEnvironment() const;

 private:
  std::map<std::string, std::string> values_;
};

}  // namespace faro::streaming
