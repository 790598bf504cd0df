#include "table/parquet/schema_elements.h"

#include <fmt/core.h>

#include <set>

#include "faro/errors.h"
#include "table/parquet/annotations.h"
#include "table/parquet/thrift_io.h"

namespace faro::table::parquet {
namespace {

// Serializes `element` without the fields that a Node stores separately.
std::string SerializeAnnotation(wire::SchemaElement element) {
  element.name.clear();
  element.__isset.physical = element.__isset.width = false;
  element.__isset.repetition = element.__isset.children = element.__isset.arrow_field = false;
  // Thrift has dropped the content of a logical type that Faro does not know.
  if (element.logical == wire::LogicalType()) element.__isset.logical = false;
  return SerializeStruct(element);
}

// Returns the type that matches the layout of `group`, even if `declared_type` is a list or map
// with another layout.
LogicalType ResolveGroupType(LogicalType declared_type, const Node& group) {
  const Node& first = group.children.front();
  if (group.children.size() != 1 || first.repetition != Repetition::kRepeated) {
    return LogicalType::kStruct;
  }
  return declared_type == LogicalType::kMap && first.children.size() != 2 ? LogicalType::kList
                                                                          : declared_type;
}

class TreeReader {
 public:
  explicit TreeReader(const std::function<wire::SchemaElement()>& next) : next_(next) {}

  // Reads one node and its descendants. `name_size` is the total size of its ancestors' names.
  Node Read(uint32_t depth, uint64_t name_size) {
    const wire::SchemaElement element = next_();
    name_size += element.name.size() + 1;
    CheckLimits(depth, name_size, element.children <= 0);
    if (static_cast<uint32_t>(element.repetition) > static_cast<uint32_t>(Repetition::kRepeated)) {
      ThrowCorruptFileError(fmt::format("column {} has repetition {}; expected 0, 1 or 2",
                                        QuoteText(element.name), element.repetition));
    }
    Node node{.name = element.name,
              .repetition = static_cast<Repetition>(element.repetition),
              .annotation = SerializeAnnotation(element),
              .arrow_field = element.arrow_field};
    text_size_ += node.annotation.size() + node.arrow_field.size();
    for (int32_t i = 0; i < element.children; ++i) {
      node.children.push_back(Read(depth + 1, name_size));
    }
    if (node.is_leaf()) {
      node.type = ParseLeafType(element);
    } else {
      node.type.logical_type = ResolveGroupType(GetGroupLogicalType(element), node);
      node.type.is_variant = element.logical.__isset.variant;
    }
    return node;
  }

 private:
  void CheckLimits(uint32_t depth, uint64_t name_size, bool is_leaf) {
    if (depth > kMaxSchemaDepth) {
      throw ReadError(fmt::format("the columns are nested more than {} deep", kMaxSchemaDepth));
    }
    ++(is_leaf ? leaf_count_ : group_count_);
    if (leaf_count_ > kMaxColumns || group_count_ > 2 * kMaxColumns) {
      throw ReadError(fmt::format("the schema has more than {} columns", kMaxColumns));
    }
    text_size_ += name_size;
    if (text_size_ > kMaxFooterTextSize) {
      throw ReadError(fmt::format("the total size of the column names exceeds {} MiB",
                                  kMaxFooterTextSize / kMiB));
    }
  }

  const std::function<wire::SchemaElement()>& next_;
  uint64_t leaf_count_ = 0;
  uint64_t group_count_ = 0;
  uint64_t text_size_ = 0;
};

wire::SchemaElement BuildElement(const Node& node) {
  wire::SchemaElement element;
  if (node.annotation.empty()) {
    AnnotateElement(node.type, element);
  } else {
    element = ReadStruct<wire::SchemaElement>(MakeMemoryTransport(node.annotation));
  }
  element.name = node.name;
  element.__set_repetition(static_cast<int32_t>(node.repetition));
  if (node.is_leaf()) {
    element.__set_physical(static_cast<int32_t>(node.type.physical_type));
    if (node.type.physical_type == PhysicalType::kFixed) {
      element.__set_width(static_cast<int32_t>(node.type.width));
    }
  } else {
    element.__set_children(static_cast<int32_t>(node.children.size()));
  }
  return element;
}

// Calls `visit` on each node below `parent`, before its children.
void VisitDescendants(auto& parent, const auto& visit) {
  for (auto& node : parent.children) {
    visit(node);
    VisitDescendants(node, visit);
  }
}

}  // namespace

Node ReadSchemaTree(const std::function<wire::SchemaElement()>& next) {
  const int32_t column_count = next().children;
  TreeReader reader(next);
  Node root;
  for (int32_t i = 0; i < column_count; ++i) root.children.push_back(reader.Read(1, 0));
  return root;
}

void ForEachElement(const Node& root,
                    const std::function<void(const wire::SchemaElement&)>& visit) {
  wire::SchemaElement element;
  element.name = "schema";
  element.__set_repetition(static_cast<int32_t>(Repetition::kRequired));
  element.__set_children(static_cast<int32_t>(root.children.size()));
  visit(element);
  VisitDescendants(root, [&](const Node& node) { visit(BuildElement(node)); });
}

void RemoveAmbiguousFieldIds(Node& root) {
  std::set<int32_t> field_ids;
  bool has_duplicate = false;
  VisitDescendants(root, [&](const Node& node) {
    const wire::SchemaElement element = BuildElement(node);
    has_duplicate |= element.__isset.field_id && !field_ids.insert(element.field_id).second;
  });
  if (!has_duplicate) return;
  VisitDescendants(root, [](Node& node) {
    wire::SchemaElement element = BuildElement(node);
    element.__isset.field_id = false;
    node.annotation = SerializeAnnotation(std::move(element));
  });
}

std::string SerializeRawType(const Node& node) {
  std::string raw_type;
  const auto append = [&](const Node& descendant) {
    wire::SchemaElement element = BuildElement(descendant);
    if (!descendant.arrow_field.empty()) element.__set_arrow_field(descendant.arrow_field);
    raw_type += SerializeStruct(element);
  };
  append(node);
  VisitDescendants(node, append);
  return raw_type;
}

Node ParseRawType(std::string_view raw_type) {
  const auto transport = MakeMemoryTransport(raw_type);
  const std::function next = [&] { return ReadStruct<wire::SchemaElement>(transport); };
  return TreeReader(next).Read(1, 0);
}

}  // namespace faro::table::parquet
