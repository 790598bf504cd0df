#include "table/jsonl/member_finder.h"

#include <algorithm>
#include <functional>

namespace faro::table {

MemberFinder::MemberFinder(std::span<const std::string_view> paths,
                           std::span<const Column> columns) {
  for (uint32_t target = 0; target < paths.size(); ++target) {
    const std::string_view path = paths[target];
    exact_members_.push_back(names_.Add(path));
    for (size_t dot = path.find('.'); dot != path.npos; dot = path.find('.', dot + 1)) {
      Parent& parent = GetOrAddParent(path.substr(0, dot));
      parent.targets.push_back(target);
      parent.inner_paths.push_back(path.substr(dot + 1));
    }
  }
  for (const Column& column : columns) exact_members_.push_back(names_.Add(column.name));
  std::ranges::sort(parents_, std::greater(),
                    [&](const Parent& parent) { return names_.names()[parent.member].size(); });
  members_.resize(names_.names().size());
  found_.resize(exact_members_.size());
}

MemberFinder::Parent& MemberFinder::GetOrAddParent(std::string_view name) {
  const uint32_t member = names_.Add(name);
  const auto existing = std::ranges::find(parents_, member, &Parent::member);
  return existing != parents_.end() ? *existing : parents_.emplace_back(Parent{.member = member});
}

std::string_view MemberFinder::Search(const FileRangeLines& line, ObjectParser& parser) {
  std::ranges::fill(members_, std::string_view());
  const std::string_view error = parser.ParseLine(line, *this);
  if (error.empty()) Resolve(parser);
  return error;
}

void MemberFinder::OnMember(std::string_view name, std::string_view json) {
  if (const std::optional<uint32_t> member = names_.Find(name)) members_[*member] = json;
}

void MemberFinder::Resolve(ObjectParser& parser) {
  for (size_t i = 0; i < found_.size(); ++i) found_[i] = members_[exact_members_[i]];
  for (Parent& parent : parents_) {
    if (members_[parent.member].starts_with('{')) SearchNestedObject(parent, parser);
  }
}

void MemberFinder::SearchNestedObject(Parent& parent, ObjectParser& parser) {
  if (!parent.finder) parent.finder = std::make_unique<MemberFinder>(parent.inner_paths);
  MemberFinder& inner = *parent.finder;
  std::ranges::fill(inner.members_, std::string_view());
  parser.ParseNestedObject(members_[parent.member], inner);
  inner.Resolve(parser);
  for (size_t i = 0; i < parent.targets.size(); ++i) {
    std::string_view& json = found_[parent.targets[i]];
    if (json.empty()) json = inner.found_[i];
  }
}

}  // namespace faro::table
