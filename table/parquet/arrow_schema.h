#pragma once

// Arrow's writers store what Parquet's types cannot express, such as a time zone or a duration's
// unit, under the key ARROW:schema. Readers apply it unchecked, so it is never copied: each node
// carries its own part as Node::arrow_field, and the output's schema is built from those.

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "table/parquet/footer.h"

namespace faro::table::parquet {

inline constexpr std::string_view kArrowSchemaKey = "ARROW:schema";

// Sets the arrow_field of the nodes below `root`. Ignores an `encoded_schema` that is invalid, and
// any part of it that does not match the nodes.
void AttachArrowFields(std::string_view encoded_schema, Node& root);

// Clears each arrow_field in `node` that differs in `other`, which has the same shape.
void IntersectArrowFields(Node& node, const Node& other);

// Converts each fixed-size list in `node` to a variable-size list, for a column that gains nulls.
// pyarrow cannot read a fixed-size list that contains nulls.
void RemoveFixedListSizes(Node& node);

// Returns the unit of an Arrow duration, such as "ns", or an empty string if `node` is not one.
std::string_view GetDurationUnit(const Node& node);

// The value of kArrowSchemaKey for a file with these columns and other keys. Returns nothing if no
// node has an arrow_field, or if a column is a legacy list, whose layout readers disagree on.
std::optional<std::string> EncodeArrowSchema(const Node& root, std::span<const KeyValue> metadata);

}  // namespace faro::table::parquet
