// The parts of Parquet's footer and page headers that Faro reads or writes. The field numbers are
// the format's. Its enums are plain integers here, since a file may hold any number, and its unions
// are structs of optional fields, which look the same in a file.
//
// The footer itself has no struct: footer.cc and footer_writer.cc take its lists one element at a
// time, so that a large one is never in memory whole.

namespace cpp faro.table.parquet.wire

struct Empty {}

struct Decimal {
  1: required i32 scale
  2: required i32 precision
}

struct TimeUnit {
  1: optional Empty millis
  2: optional Empty micros
  3: optional Empty nanos
}

struct Time {
  1: required bool is_utc
  2: required TimeUnit unit
}

struct Integer {
  1: required i8 bits
  2: required bool is_signed
}

struct Variant {
  1: optional i8 version
}

struct Spatial {
  1: optional string reference_system
  2: optional i32 edges
}

struct LogicalType {
  1: optional Empty text
  2: optional Empty mapping
  3: optional Empty sequence
  4: optional Empty enumeration
  5: optional Decimal decimal
  6: optional Empty date
  7: optional Time time_of_day
  8: optional Time timestamp
  10: optional Integer integer
  11: optional Empty always_null
  12: optional Empty json
  13: optional Empty bson
  14: optional Empty uuid
  15: optional Empty float16
  16: optional Variant variant
  17: optional Spatial geometry
  18: optional Spatial geography
}

struct SchemaElement {
  1: optional i32 physical
  2: optional i32 width
  3: optional i32 repetition
  4: required string name
  5: optional i32 children
  6: optional i32 converted
  7: optional i32 scale
  8: optional i32 precision
  9: optional i32 field_id
  10: optional LogicalType logical
  // Not in the format: only a Column::raw_type has it, for Node::arrow_field.
  1000: optional binary arrow_field
}

struct KeyValue {
  1: required string key
  2: optional string value
}

struct ColumnOrder {
  1: optional Empty by_type
}

// A row group as it is read.

struct ChunkLocation {
  1: required i32 physical
  4: required i32 codec
  5: required i64 entries
  6: required i64 uncompressed_size
  7: required i64 size
  9: required i64 data_offset
  11: optional i64 dictionary_offset
}

struct ChunkToRead {
  1: optional string other_file
  3: optional ChunkLocation location
}

struct RowGroupToRead {
  1: required list<ChunkToRead> chunks
  3: required i64 rows
}

// A row group as it is written.

struct Statistics {
  3: optional i64 nulls
  5: optional binary max_value
  6: optional binary min_value
  7: optional bool is_max_value_exact
  8: optional bool is_min_value_exact
}

struct ChunkDetails {
  1: required i32 physical
  2: required list<i32> encodings
  3: required list<string> path
  4: required i32 codec
  5: required i64 entries
  6: required i64 uncompressed_size
  7: required i64 size
  9: required i64 data_offset
  11: optional i64 dictionary_offset
  12: optional Statistics statistics
}

struct ChunkToWrite {
  2: required i64 unused_offset
  3: required ChunkDetails details
}

struct SortingColumn {
  1: required i32 leaf
  2: required bool descending
  3: required bool nulls_first
}

struct RowGroupToWrite {
  1: required list<ChunkToWrite> chunks
  2: required i64 uncompressed_size
  3: required i64 rows
  4: optional list<SortingColumn> order
  5: required i64 offset
  6: required i64 size
}

// Pages.

struct DataPage {
  1: required i32 entries
  2: required i32 encoding
  3: required i32 definition_encoding
  4: required i32 repetition_encoding
}

struct DictionaryPage {
  1: required i32 entries
  2: required i32 encoding
}

struct DataPageV2 {
  1: required i32 entries
  4: required i32 encoding
  5: required i32 definitions_size
  6: required i32 repetitions_size
  7: optional bool is_compressed
}

struct PageHeader {
  1: required i32 kind
  2: required i32 uncompressed_size
  3: required i32 size
  4: optional i32 checksum
  5: optional DataPage data
  7: optional DictionaryPage dictionary
  8: optional DataPageV2 data_v2
}
