#include "table/parquet/schema.h"

#include <fmt/core.h>

#include <utility>

#include "table/parquet/arrow_schema.h"

namespace faro::table::parquet {
namespace {

void AssignChildLevels(Node& parent, Leaf& ancestors, std::vector<Leaf>& leaves) {
  for (Node& node : parent.children) {
    node.definition_level =
        parent.definition_level + (node.repetition == Repetition::kRequired ? 0 : 1);
    node.repetition_level =
        parent.repetition_level + (node.repetition == Repetition::kRepeated ? 1 : 0);
    node.first_leaf = leaves.size();
    ancestors.path.push_back(&node);
    if (node.is_leaf()) leaves.push_back(ancestors);
    AssignChildLevels(node, ancestors, leaves);
    ancestors.path.pop_back();
    node.leaf_count = leaves.size() - node.first_leaf;
  }
}

std::string FormatLeafType(const Type& type) {
  const std::string size = type.width == 0 ? "any size" : fmt::format("{} bytes", type.width);
  const std::string_view zone = type.is_utc ? ", UTC" : "";
  switch (type.logical_type) {
    case LogicalType::kBool:
      return "bool";
    case LogicalType::kSigned:
      return fmt::format("int{}", type.precision);
    case LogicalType::kUnsigned:
      return fmt::format("uint{}", type.precision);
    case LogicalType::kFloat:
      return fmt::format("float{}", 8 * type.width);
    case LogicalType::kDecimal:
      return fmt::format("decimal({}, {}) in {}{}", type.precision, type.scale,
                         type.physical_type < PhysicalType::kBytes ? "an integer of " : "", size);
    case LogicalType::kDate:
      return "date";
    case LogicalType::kTimeOfDay:
      return fmt::format("time({}{})", type.scale, zone);
    case LogicalType::kTimestamp:
      return fmt::format("timestamp({}{})", type.scale, zone);
    case LogicalType::kInt96:
      return "int96";
    case LogicalType::kInterval:
      return "interval";
    case LogicalType::kText:
      return "text";
    case LogicalType::kJson:
      return "JSON";
    case LogicalType::kUuid:
      return "UUID";
    case LogicalType::kSpatial:
      return "geometry";
    case LogicalType::kNull:
      return "null";
    default:
      return "binary of " + size;
  }
}

std::string FormatMemberType(const Node& node) {
  return (node.repetition == Repetition::kRequired ? "required " : "") + FormatNodeType(node);
}

// Formats the type of `node`, ignoring the repetition of `node` itself.
std::string FormatElementType(const Node& node) {
  if (const std::string_view unit = GetDurationUnit(node); !unit.empty()) {
    return fmt::format("duration({})", unit);
  }
  if (node.is_leaf()) return FormatLeafType(node.type);
  const Node& first = node.children.front();
  if (node.type.logical_type == LogicalType::kList) {
    return fmt::format("list<{}>", IsTwoLevelList(node) ? "required " + FormatElementType(first)
                                                        : FormatMemberType(first.children.front()));
  }
  if (node.type.logical_type == LogicalType::kMap) {
    return fmt::format("map<{}, {}>", FormatMemberType(first.children[0]),
                       FormatMemberType(first.children[1]));
  }
  std::string members;
  for (const Node& child : node.children) {
    members +=
        fmt::format("{}{}: {}", &child == &first ? "" : ", ", child.name, FormatMemberType(child));
  }
  return fmt::format("struct<{}>", members);
}

}  // namespace

std::string Leaf::FormatPath() const {
  std::string name;
  for (const Node* const component : path)
    name += (component == path.front() ? "" : ".") + component->name;
  return name;
}

std::vector<Leaf> AssignLevelsAndLeaves(Node& root) {
  std::vector<Leaf> leaves;
  Leaf ancestors;
  AssignChildLevels(root, ancestors, leaves);
  return leaves;
}

void MakeNullable(Node& node) {
  if (node.repetition == Repetition::kRepeated) {
    Node list{.name = std::exchange(node.name, "array"), .type = {LogicalType::kList}};
    list.children.push_back(std::move(node));
    node = std::move(list);
  }
  node.repetition = Repetition::kOptional;
}

bool IsTwoLevelList(const Node& list) {
  const Node& repeated = list.children.front();
  return repeated.children.size() != 1 || repeated.name == "array" ||
         repeated.name == list.name + "_tuple" ||
         repeated.children.front().repetition == Repetition::kRepeated;
}

std::string FormatNodeType(const Node& node) {
  return (node.repetition == Repetition::kRepeated ? "repeated " : "") + FormatElementType(node);
}

}  // namespace faro::table::parquet
