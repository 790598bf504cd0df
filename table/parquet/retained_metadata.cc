#include "table/parquet/retained_metadata.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "common/base/hash.h"
#include "table/parquet/arrow_schema.h"
#include "table/parquet/json_metadata.h"
#include "table/serialized_value.h"

namespace faro::table::parquet {
namespace {

struct InputMetadata {
  std::vector<uint64_t> column_hashes;  // The first file's columns. Empty if `pairs` is empty.
  std::vector<KeyValue> pairs;
};

std::string SerializeMetadata(const InputMetadata& metadata) {
  Encoder out;
  const size_t column_count = metadata.pairs.empty() ? 0 : metadata.column_hashes.size();
  SerializeTrivial<uint32_t>(column_count, out);
  for (size_t i = 0; i < column_count; ++i) SerializeTrivial(metadata.column_hashes[i], out);
  for (const auto& [key, value] : metadata.pairs) {
    SerializeText(key, out);
    SerializeTrivial(value.has_value(), out);
    if (value) SerializeText(*value, out);
  }
  return std::string(out.bytes());
}

InputMetadata ParseMetadata(std::string_view bytes) {
  InputMetadata metadata;
  if (bytes.empty()) return metadata;
  const char* cursor = bytes.data();
  metadata.column_hashes.resize(DeserializeTrivial<uint32_t>(cursor));
  for (uint64_t& hash : metadata.column_hashes) hash = DeserializeTrivial<uint64_t>(cursor);
  while (cursor != bytes.end()) {
    KeyValue& pair =
        metadata.pairs.emplace_back(KeyValue{.key = std::string(DeserializeText(cursor))});
    if (DeserializeTrivial<bool>(cursor)) pair.value = DeserializeText(cursor);
  }
  return metadata;
}

std::vector<uint64_t> HashColumns(const Node& root) {
  std::vector<uint64_t> hashes;
  hashes.reserve(root.children.size());
  for (const Node& column : root.children) {
    const auto seed = static_cast<uint64_t>(column.repetition);
    hashes.push_back(HashBytes(FormatNodeType(column), HashBytes(column.name, seed)));
  }
  return hashes;
}

bool DescribesColumns(std::string_view key) { return key == kPandasKey || key == kGeoKey; }

bool DescribesWholeSchema(std::string_view key) {
  constexpr auto kKeys = std::to_array<std::string_view>(
      {"huggingface", "avro.schema", "parquet.avro.schema", "iceberg.schema", "thrift.descriptor",
       "parquet.proto.descriptor", "org.apache.spark.sql.parquet.row.metadata"});
  return std::ranges::contains(kKeys, key);
}

void AppendIfPresent(std::string_view key, std::optional<std::string> value,
                     std::vector<KeyValue>& pairs) {
  if (value) pairs.push_back({std::string(key), std::move(value)});
}

}  // namespace

std::string ExtractRetainedMetadata(const Footer& footer) {
  InputMetadata metadata{.column_hashes = HashColumns(footer.root)};
  for (const KeyValue& pair : footer.metadata) {
    if (DescribesColumns(pair.key)) {
      AppendIfPresent(pair.key,
                      RemoveRowDependentMetadata(pair.key, pair.value.value_or(""), footer),
                      metadata.pairs);
    } else if (pair.key != kArrowSchemaKey) {
      metadata.pairs.push_back(pair);
    }
  }
  return SerializeMetadata(metadata);
}

std::string IntersectMetadata(std::string_view retained, std::string_view other_retained) {
  if (retained == other_retained) return std::string(retained);
  std::map<std::string, std::optional<std::string>> other_values;
  for (auto& [key, value] : ParseMetadata(other_retained).pairs)
    other_values[key] = std::move(value);

  InputMetadata metadata = ParseMetadata(retained);
  for (KeyValue& pair : std::exchange(metadata.pairs, {})) {
    const auto other = other_values.find(pair.key);
    if (other == other_values.end()) continue;
    if (pair.value == other->second) {
      metadata.pairs.push_back(std::move(pair));
    } else if (DescribesColumns(pair.key)) {
      AppendIfPresent(
          pair.key,
          IntersectJsonMetadata(pair.key, pair.value.value_or(""), other->second.value_or("")),
          metadata.pairs);
    }
  }
  return SerializeMetadata(metadata);
}

std::vector<KeyValue> BuildOutputMetadata(const Node& root, std::string_view retained) {
  InputMetadata input = ParseMetadata(retained);
  const std::vector<uint64_t> output_hashes = HashColumns(root);
  const std::set input_hashes(std::from_range, input.column_hashes);
  std::set<std::string> unchanged_names;
  for (size_t i = 0; i < output_hashes.size(); ++i) {
    if (input_hashes.contains(output_hashes[i])) unchanged_names.insert(root.children[i].name);
  }
  const auto is_unchanged = [&](const std::string& name) { return unchanged_names.contains(name); };

  const bool has_same_schema = output_hashes == input.column_hashes;
  std::vector<KeyValue> pairs;
  for (KeyValue& pair : input.pairs) {
    if (!has_same_schema && DescribesColumns(pair.key)) {
      AppendIfPresent(pair.key,
                      ProjectJsonMetadata(pair.key, pair.value.value_or(""), is_unchanged), pairs);
    } else if (has_same_schema || !DescribesWholeSchema(pair.key)) {
      pairs.push_back(std::move(pair));
    }
  }
  AppendIfPresent(kArrowSchemaKey, EncodeArrowSchema(root, pairs), pairs);
  return pairs;
}

}  // namespace faro::table::parquet
