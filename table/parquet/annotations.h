#pragma once

// Type annotations of a schema element: a logical type, or the legacy converted type.

#include "table/parquet/schema.h"

namespace faro::table::parquet {

namespace wire {
class SchemaElement;
}

// Returns the type of the leaf `element`, ignoring an annotation that does not match its physical
// type. Throws ReadError.
Type ParseLeafType(const wire::SchemaElement& element);
// Returns the logical type that the group `element` declares, without validating its children.
LogicalType GetGroupLogicalType(const wire::SchemaElement& element);

// Sets the annotation of `element` for a `type` that Faro has chosen itself.
void AnnotateElement(const Type& type, wire::SchemaElement& element);

}  // namespace faro::table::parquet
