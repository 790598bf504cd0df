#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace faro::table {

// Assigns 0-based indices to distinct names, in insertion order.
class NameIndex {
 public:
  NameIndex() = default;
  NameIndex(const NameIndex&) = delete;
  NameIndex& operator=(const NameIndex&) = delete;

  // Returns the index of `name`, and inserts the name if it is new.
  uint32_t Add(std::string_view name);

  std::optional<uint32_t> Find(std::string_view name) const {
    if (names_.size() > kMaxLinearSearchSize) return FindHashed(name);
    for (uint32_t index = 0; index < names_.size(); ++index) {
      if (names_[index] == name) return index;
    }
    return std::nullopt;
  }

  const std::vector<std::string_view>& names() const { return names_; }

 private:
  // Up to this many names, a linear search is faster than hashing.
  static constexpr size_t kMaxLinearSearchSize = 16;

  std::optional<uint32_t> FindHashed(std::string_view name) const;

  std::deque<std::string> owned_names_;
  std::vector<std::string_view> names_;
  std::unordered_map<std::string_view, uint32_t> indices_;
};

}  // namespace faro::table
