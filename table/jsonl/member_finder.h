#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "table/jsonl/name_index.h"
#include "table/jsonl/object_parser.h"
#include "table/schema.h"

namespace faro::table {

// Finds the values of `paths` in one object after another. A path such as a.b.c is the member of
// that name, or else c inside a.b, or else the path b.c inside a. If a member is repeated, the last
// value is used.
class MemberFinder final : private ObjectParser::Visitor {
 public:
  // The strings in `paths` must outlive the finder. `columns` are literal member names, in which
  // dots are ordinary characters.
  explicit MemberFinder(std::span<const std::string_view> paths,
                        std::span<const Column> columns = {});

  // Returns the parse error of `line`, or an empty view.
  std::string_view Search(const FileRangeLines& line, ObjectParser& parser);
  // The JSON of each path and then of each column. An element is empty if the line lacks that
  // member.
  std::span<const std::string_view> found() const { return found_; }

 private:
  // A member whose value may contain the suffixes of some paths.
  struct Parent {
    uint32_t member = 0;
    std::vector<uint32_t> targets;  // Indices into `found_`.
    std::vector<std::string_view> inner_paths;
    // Created lazily, since a path can be split at its dots in very many ways.
    std::unique_ptr<MemberFinder> finder;
  };

  Parent& GetOrAddParent(std::string_view name);
  void OnMember(std::string_view name, std::string_view json) override;
  // Fills `found_` from `members_`.
  void Resolve(ObjectParser& parser);
  void SearchNestedObject(Parent& parent, ObjectParser& parser);

  NameIndex names_;
  std::vector<std::string_view> members_;  // The current object's JSON for each of `names_`.
  std::vector<uint32_t> exact_members_;    // For each of `found_`, its index in `members_`.
  std::vector<Parent> parents_;            // Sorted by descending name length.
  std::vector<std::string_view> found_;
};

}  // namespace faro::table
