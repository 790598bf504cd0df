#include "table/jsonl/name_index.h"

namespace faro::table {

uint32_t NameIndex::Add(std::string_view name) {
  if (const std::optional<uint32_t> existing = Find(name)) return *existing;
  const uint32_t index = names_.size();
  names_.emplace_back(owned_names_.emplace_back(name));
  indices_.emplace(names_.back(), index);
  return index;
}

std::optional<uint32_t> NameIndex::FindHashed(std::string_view name) const {
  const auto found = indices_.find(name);
  if (found == indices_.end()) return std::nullopt;
  return found->second;
}

}  // namespace faro::table
