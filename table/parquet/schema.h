#pragma once

// A file's schema is a tree, and only its leaves have values. An entry of a leaf is a value or a
// null. Its definition level counts the optional and repeated nodes above it that are present, and
// its repetition level identifies the repeated node that it adds an element to; 0 starts a row.

#include <cstdint>
#include <string>
#include <vector>

namespace faro::table::parquet {

// The values of these two enums are Parquet's.
enum class PhysicalType : uint8_t {
  kBool,
  kInt32,
  kInt64,
  kInt96,
  kFloat,
  kDouble,
  kBytes,
  kFixed
};
enum class Repetition : uint8_t { kRequired, kOptional, kRepeated };

enum class LogicalType : uint8_t {
  kBool,
  kSigned,
  kUnsigned,
  kFloat,  // 2, 4 or 8 bytes wide.
  kDecimal,
  kDate,
  kTimeOfDay,
  kTimestamp,
  kInt96,  // A timestamp, as nanoseconds and a Julian day.
  kInterval,
  kText,
  kJson,
  kUuid,
  kBytes,
  kSpatial,  // Bytes that have no order.
  kNull,
  // The types of nodes with children.
  kStruct,
  kList,
  kMap,
};

struct Type {
  LogicalType logical_type = LogicalType::kStruct;
  PhysicalType physical_type = PhysicalType::kBytes;
  // The size of a value in memory, or 0 if the size is variable. A bool has one byte.
  uint32_t width = 0;
  uint32_t precision = 0;  // A decimal's digits, or an integer's bits.
  uint32_t scale = 0;      // Fractional digits of a decimal, or of a time's seconds.
  bool is_utc = false;
  bool is_variant = false;  // True for a kStruct that contains VARIANT's binary encoding.
};

struct Node {
  bool is_leaf() const { return children.empty(); }
  // Whether the node has at most one value per row, provided that it is not within a repeated node.
  bool is_flat() const { return is_leaf() && repetition != Repetition::kRepeated; }

  std::string name;
  Repetition repetition = Repetition::kOptional;
  Type type;
  // The serialized type annotation and field id from the input file, which a writer copies. Empty
  // if Faro chose the type.
  std::string annotation;
  // What ARROW:schema adds to `type`, if anything. Only arrow_schema.h knows its encoding.
  std::string arrow_field;
  // A kList or kMap has one child, which is repeated. In a kMap, that child has two children: the
  // key and the value.
  std::vector<Node> children;

  // Set by AssignLevelsAndLeaves. The levels count the node itself.
  uint8_t definition_level = 0;
  uint8_t repetition_level = 0;
  uint32_t first_leaf = 0;
  uint32_t leaf_count = 0;  // 0 for a column that has no pages, such as Footer::range_index.
};

// The nodes from below the root down to a leaf.
struct Leaf {
  const Node& node() const { return *path.back(); }
  std::string FormatPath() const;

  std::vector<const Node*> path;
};

// Sets the levels and leaf ranges of all nodes below `root`. The returned leaves point into the
// tree, so its nodes must not move.
std::vector<Leaf> AssignLevelsAndLeaves(Node& root);

// Returns the minimum definition level at which `node` is not null. At that level, a repeated node
// is empty. AssignLevelsAndLeaves must have run.
inline uint8_t GetNonNullLevel(const Node& node) {
  return node.definition_level - (node.repetition == Repetition::kRepeated ? 1 : 0);
}

// Makes `node` optional, without invalidating its raw encoded values. A repeated node becomes a
// list.
void MakeNullable(Node& node);

// Whether the repeated child of `list` is the element itself, as in legacy files, and not a
// wrapper.
bool IsTwoLevelList(const Node& list);

// Formats the type of `node`, such as "list<int32>". Two nodes with the same result have compatible
// raw encoded values.
std::string FormatNodeType(const Node& node);

}  // namespace faro::table::parquet
