#include "table/parquet/columns.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "faro/errors.h"
#include "table/column_names.h"
#include "table/parquet/arrow_schema.h"
#include "table/parquet/leaf_values.h"
#include "table/parquet/schema_elements.h"

namespace faro::table::parquet {
namespace {

std::vector<std::string> ListChildNames(const Node& parent) {
  std::vector<std::string> names;
  names.reserve(parent.children.size());
  for (const Node& child : parent.children) names.push_back(child.name);
  return names;
}

FoundColumn MakeFoundColumn(const Node& node, std::string name,
                            std::optional<uint32_t> column_index) {
  Node detached = node;
  // The column is also null wherever an enclosing struct is null.
  if (GetNonNullLevel(node) > 0) MakeNullable(detached);
  return {&node,
          {.name = std::move(name),
           .kind = GetNodeValueKind(node),
           .raw_type = SerializeRawType(detached),
           .column_index = column_index}};
}

class ColumnFinder {
 public:
  ColumnFinder(const Node& root, std::string_view file)
      : root_(root), names_(ListChildNames(root)), file_(file) {}

  FoundColumn Find(const Projection::NamedColumnRef& named) const {
    const auto literal = std::ranges::find(names_, named.literal);
    if (!named.literal.empty() && literal != names_.end()) {
      FoundColumn found = GetColumnAt(literal - names_.begin());
      found.column.is_literal = true;
      return found;
    }
    if (const std::optional<size_t> column_index =
            FindColumnIndex(named.name, names_, names_.size())) {
      return GetColumnAt(*column_index);
    }
    if (std::optional<FoundColumn> found = FindInStructs(root_, named.name, "")) return *found;
    static const Node kAbsentNode{.type = {LogicalType::kNull}};
    if (named.is_optional) return {&kAbsentNode, {}};
    ThrowUnknownColumnError(named.name);
  }

  FoundColumn GetColumnAt(size_t column_index) const {
    return MakeFoundColumn(root_.children[column_index], names_[column_index], column_index);
  }

 private:
  // A numeric `name` is treated as a position if it is at most `max_position`.
  std::optional<size_t> FindColumnIndex(const std::string& name,
                                        const std::vector<std::string>& names,
                                        size_t max_position) const {
    const std::vector<size_t> column_indexes = FindColumnIndices(name, names, max_position);
    if (column_indexes.size() > 1) {
      throw BadInput(fmt::format("{}: {} could mean column {} or {}; give its position", file_,
                                 QuoteText(name), column_indexes[0] + 1, column_indexes[1] + 1));
    }
    return column_indexes.empty() ? std::nullopt : std::optional(column_indexes.front());
  }

  // `parent_path` is the path of `parent`, with a trailing dot.
  std::optional<FoundColumn> FindInStructs(const Node& parent, const std::string& path,
                                           const std::string& parent_path) const {
    const std::vector<std::string> names = ListChildNames(parent);
    if (const std::optional<size_t> column_index = FindColumnIndex(path, names, 0)) {
      return MakeFoundColumn(parent.children[*column_index], parent_path + names[*column_index],
                             std::nullopt);
    }
    for (size_t dot = path.find('.'); dot != std::string::npos; dot = path.find('.', dot + 1)) {
      const std::optional<size_t> column_index = FindColumnIndex(path.substr(0, dot), names, 0);
      if (!column_index) continue;
      const Node& child = parent.children[*column_index];
      if (child.type.logical_type != LogicalType::kStruct ||
          child.repetition == Repetition::kRepeated) {
        continue;
      }
      if (auto found = FindInStructs(child, path.substr(dot + 1), parent_path + child.name + ".")) {
        return found;
      }
    }
    return std::nullopt;
  }

  [[noreturn]] void ThrowUnknownColumnError(const std::string& name) const {
    constexpr size_t kMaxListedNames = 50;
    std::vector<std::string> quoted_names;
    for (size_t i = 0; i < std::min(names_.size(), kMaxListedNames); ++i) {
      quoted_names.push_back(QuoteText(names_[i]));
    }
    const bool is_path = name.find('.') != std::string::npos;
    throw BadInput(
        fmt::format("{}: there is no column {}; the file has {}{}", file_, QuoteText(name),
                    fmt::join(quoted_names, ", "),
                    is_path ? "; a.b names b inside a struct, but not in a list or map" : ""));
  }

  const Node& root_;
  std::vector<std::string> names_;
  std::string_view file_;
};

// A column has no raw type only if its files have integers of different widths.
Node MakeColumnNode(const Column& column) {
  if (column.raw_type.empty()) return {.type = {LogicalType::kSigned, PhysicalType::kInt64, 8, 64}};
  return ParseRawType(column.raw_type);
}

}  // namespace

std::vector<FoundColumn> FindColumns(const Node& root, const Projection& projection,
                                     std::string_view file) {
  const ColumnFinder finder(root, file);
  std::vector<FoundColumn> columns;
  columns.reserve(projection.named.size());
  for (const Projection::NamedColumnRef& named : projection.named)
    columns.push_back(finder.Find(named));
  if (projection.remaining_columns == Projection::RemainingColumns::kNone) return columns;
  for (size_t column_index = 0; column_index < root.children.size(); ++column_index)
    columns.push_back(finder.GetColumnAt(column_index));
  return columns;
}

bool UnifyColumnTypes(Column& unified, const Column& other) {
  if (unified.raw_type == other.raw_type) return true;
  Node unified_node = MakeColumnNode(unified);
  Node other_node = MakeColumnNode(other);
  if (unified_node.repetition != other_node.repetition) {
    MakeNullable(unified_node);
    MakeNullable(other_node);
  }
  if (unified.kind == Value::Kind::kMissing || other.kind == Value::Kind::kMissing) {
    RemoveFixedListSizes(unified_node);
    RemoveFixedListSizes(other_node);
  }
  // pyarrow gives a column the type null where it has seen no value.
  if (unified.kind == Value::Kind::kMissing) {
    unified.kind = other.kind;
    unified.raw_type = SerializeRawType(other_node);
  } else if (other.kind == Value::Kind::kMissing ||
             FormatNodeType(unified_node) == FormatNodeType(other_node)) {
    if (other.kind != Value::Kind::kMissing) IntersectArrowFields(unified_node, other_node);
    if (!unified.raw_type.empty()) unified.raw_type = SerializeRawType(unified_node);
  } else if (unified.kind == Value::Kind::kInteger && other.kind == Value::Kind::kInteger &&
             GetDurationUnit(unified_node).empty() && GetDurationUnit(other_node).empty()) {
    unified.raw_type.clear();
  } else {
    return false;
  }
  return true;
}

std::string FormatColumnType(const Column& column) {
  return FormatNodeType(MakeColumnNode(column));
}

}  // namespace faro::table::parquet
