#pragma once

// Converts between a tree of nodes and the footer's list of schema elements, which is in preorder.

#include <functional>
#include <string>
#include <string_view>

#include "table/parquet/schema.h"

namespace faro::table::parquet {

namespace wire {
class SchemaElement;
}

// Reads elements from `next` until the tree is complete. Throws ReadError.
Node ReadSchemaTree(const std::function<wire::SchemaElement()>& next);
void ForEachElement(const Node& root, const std::function<void(const wire::SchemaElement&)>& visit);

// Removes all field ids if two nodes share one, as the columns of two joined tables may.
void RemoveAmbiguousFieldIds(Node& root);

// Convert a node to and from the serialized raw type of a Column.
std::string SerializeRawType(const Node& node);
Node ParseRawType(std::string_view raw_type);

}  // namespace faro::table::parquet
