#include "table/keys/member_order.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

namespace faro::table {
namespace {

// Removes an array's element or an object's member from the start of `json`, and returns it sorted.
// The readers limit the nesting depth.
std::string ConsumeSortedElement(std::string_view& json) {
  std::string element;
  while (!json.empty() && !std::string_view(",]}").contains(json.front())) {
    const char first = json.front();
    if (first == '[' || first == '{') {
      std::vector<std::string> children;
      do {
        json.remove_prefix(1);
        children.push_back(ConsumeSortedElement(json));
      } while (json.starts_with(','));
      if (first == '{') std::ranges::sort(children);
      element += fmt::format("{}{}", first, fmt::join(children, ","));
    }
    size_t size = 1;
    if (first == '"') {
      while (size < json.size() && json[size] != '"') size += json[size] == '\\' ? 2 : 1;
      ++size;
    }
    const std::string_view token = json.substr(0, size);
    element += token;
    json.remove_prefix(token.size());
  }
  return element;
}

}  // namespace

std::string SortJsonMembers(std::string_view json) { return ConsumeSortedElement(json); }

}  // namespace faro::table
