#include "table/parquet/arrow_schema.h"

#include <thrift/protocol/TBase64Utils.h>

#include <algorithm>
#include <array>
#include <memory>

#include "common/base/bytes.h"
#include "table/parquet/arrow_schema_generated.h"
#include "table/parquet/limits.h"

namespace faro::table::parquet {
namespace {

// An IPC message starts with this marker, which Arrow omitted before 0.15, and then its size.
constexpr std::string_view kContinuationMarker = "\xff\xff\xff\xff";
constexpr int16_t kMetadataVersion5 = 4;

// Thrift's base64 functions take one group at a time. Abseil's would make every table job link it.
std::string DecodeBase64(std::string_view text) {
  text = text.substr(0, text.find('='));
  std::string bytes;
  while (text.size() >= 2) {
    std::array<char, 4> group{};
    const size_t size = text.copy(group.data(), group.size());
    apache::thrift::protocol::base64_decode(reinterpret_cast<uint8_t*>(group.data()), size);
    bytes.append(group.data(), size - 1);
    text.remove_prefix(size);
  }
  return bytes;
}

std::string EncodeBase64(std::string_view bytes) {
  std::string text;
  while (!bytes.empty()) {
    std::array<uint8_t, 4> group = {'=', '=', '=', '='};
    const size_t size = std::min<size_t>(bytes.size(), 3);
    apache::thrift::protocol::base64_encode(reinterpret_cast<const uint8_t*>(bytes.data()), size,
                                            group.data());
    text.append(group.begin(), group.end());
    bytes.remove_prefix(size);
  }
  return text;
}

// Returns null unless `bytes` is a valid buffer whose root is a `Table`.
template <class Table>
std::unique_ptr<typename Table::NativeTableType> ParseFlatBuffer(const std::string& bytes) {
  flatbuffers::Verifier verifier(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size(),
                                 2 * kMaxSchemaDepth);
  if (bytes.size() < sizeof(uint64_t) || !verifier.VerifyBuffer<Table>(nullptr)) return nullptr;
  return std::unique_ptr<typename Table::NativeTableType>(
      flatbuffers::GetRoot<Table>(bytes.data())->UnPack());
}

template <class Object>
std::string SerializeFlatBuffer(const Object& object) {
  flatbuffers::FlatBufferBuilder builder;
  builder.Finish(Object::TableType::Pack(builder, &object));
  return {reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize()};
}

bool IsLegacyList(const Node& node) {
  return node.repetition == Repetition::kRepeated ||
         (node.type.logical_type == LogicalType::kList && IsTwoLevelList(node));
}

// The nodes that are the children of `node` in Arrow, where a list has no repeated wrapper.
auto& GetArrowChildren(auto& node) {
  return node.type.logical_type == LogicalType::kList ? node.children.front().children
                                                      : node.children;
}

// The type that readers infer from the Parquet type alone.
arrow::DataTypeUnion InferArrowType(const Type& type) {
  arrow::DataTypeUnion inferred;
  const auto time_unit = static_cast<int16_t>(type.scale / 3);
  const auto precision = static_cast<int32_t>(type.precision);
  const auto width = static_cast<int32_t>(type.width);
  switch (type.logical_type) {
    case LogicalType::kBool:
      inferred.Set(arrow::BoolT{});
      break;
    case LogicalType::kSigned:
    case LogicalType::kUnsigned:
      inferred.Set(arrow::IntT{.bit_width = precision,
                               .is_signed = type.logical_type == LogicalType::kSigned});
      break;
    case LogicalType::kFloat:
      inferred.Set(arrow::FloatingPointT{.precision = static_cast<int16_t>(width / 4)});
      break;
    case LogicalType::kDecimal:
      inferred.Set(arrow::DecimalT{.precision = precision,
                                   .scale = static_cast<int32_t>(type.scale),
                                   .bit_width = precision > 38 ? 256 : 128});
      break;
    case LogicalType::kDate:
      inferred.Set(arrow::DateT{.unit = 0});
      break;
    case LogicalType::kTimeOfDay:
      inferred.Set(arrow::TimeT{.unit = time_unit, .bit_width = 8 * width});
      break;
    case LogicalType::kTimestamp:
      inferred.Set(arrow::TimestampT{.unit = time_unit, .timezone = type.is_utc ? "UTC" : ""});
      break;
    case LogicalType::kInt96:
      inferred.Set(arrow::TimestampT{.unit = 3});
      break;
    case LogicalType::kText:
    case LogicalType::kJson:
      inferred.Set(arrow::Utf8T{});
      break;
    case LogicalType::kNull:
      inferred.Set(arrow::NullT{});
      break;
    case LogicalType::kStruct:
      inferred.Set(arrow::StructT{});
      break;
    case LogicalType::kList:
      inferred.Set(arrow::ListT{});
      break;
    case LogicalType::kMap:
      inferred.Set(arrow::MapT{});
      break;
    default:
      if (width == 0) {
        inferred.Set(arrow::BinaryT{});
      } else {
        inferred.Set(arrow::FixedSizeBinaryT{.byte_width = width});
      }
  }
  return inferred;
}

// The output has dictionaries of its own, in another order and perhaps with more values, or has
// plain pages. Polars reads a column that has its _PL_ keys only from dictionary pages.
void ResetDictionaryEncoding(arrow::FieldT& field) {
  field.dictionary = std::make_unique<arrow::DictionaryEncodingT>();
  field.dictionary->index_type =
      std::make_unique<arrow::IntT>(arrow::IntT{.bit_width = 32, .is_signed = true});
  std::erase_if(field.custom_metadata,
                [](const auto& pair) { return pair->key.starts_with("_PL_"); });
}

void AttachArrowField(arrow::FieldT& field, Node& node) {
  if (field.type.value == nullptr) return;  // The type is newer than arrow_schema.fbs.
  if (node.type.logical_type == LogicalType::kList && IsTwoLevelList(node)) return;
  std::vector<Node>& children = GetArrowChildren(node);
  if (children.size() != field.children.size()) return;
  for (size_t i = 0; i < children.size(); ++i) AttachArrowField(*field.children[i], children[i]);

  // The Parquet schema already stores the children, name, nullability and field id.
  field.children.clear();
  field.name.clear();
  field.nullable = false;
  std::erase_if(field.custom_metadata,
                [](const auto& pair) { return pair->key == "PARQUET:field_id"; });

  if (field.dictionary) ResetDictionaryEncoding(field);
  arrow::FieldT inferred;
  inferred.type = InferArrowType(node.type);
  std::string serialized = SerializeFlatBuffer(field);
  if (serialized != SerializeFlatBuffer(inferred)) node.arrow_field = std::move(serialized);
}

bool HasArrowField(const Node& node) {
  return !node.arrow_field.empty() || std::ranges::any_of(node.children, HasArrowField);
}

class ArrowFieldBuilder {
 public:
  // Returns false if one of the children is or contains a legacy list.
  bool BuildChildren(const Node& parent, std::vector<std::unique_ptr<arrow::FieldT>>& fields) {
    for (const Node& node : GetArrowChildren(parent)) {
      if (parent.type.logical_type != LogicalType::kMap && IsLegacyList(node)) return false;
      std::unique_ptr<arrow::FieldT> field = ParseFlatBuffer<arrow::Field>(node.arrow_field);
      if (!field) {
        field = std::make_unique<arrow::FieldT>();
        field->type = InferArrowType(node.type);
      }
      field->name = node.name;
      field->nullable = node.repetition == Repetition::kOptional;
      if (field->dictionary) field->dictionary->id = next_dictionary_id_++;
      if (!BuildChildren(node, field->children)) return false;
      fields.push_back(std::move(field));
    }
    return true;
  }

 private:
  int64_t next_dictionary_id_ = 0;
};

}  // namespace

void AttachArrowFields(std::string_view encoded_schema, Node& root) {
  std::string bytes = DecodeBase64(encoded_schema);
  bytes.erase(0, (bytes.starts_with(kContinuationMarker) ? 2 : 1) * sizeof(uint32_t));
  const auto message = ParseFlatBuffer<arrow::Message>(bytes);
  const arrow::SchemaT* const schema = message ? message->header.AsSchema() : nullptr;
  if (schema == nullptr || schema->fields.size() != root.children.size()) return;
  for (size_t i = 0; i < root.children.size(); ++i) {
    AttachArrowField(*schema->fields[i], root.children[i]);
  }
}

void IntersectArrowFields(Node& node, const Node& other) {
  if (node.arrow_field != other.arrow_field) node.arrow_field.clear();
  // A legacy list has the shape of a standard one, but fewer nodes.
  for (size_t i = 0; i < node.children.size(); ++i) {
    IntersectArrowFields(node.children[i], i < other.children.size() ? other.children[i] : Node{});
  }
}

void RemoveFixedListSizes(Node& node) {
  const auto field = ParseFlatBuffer<arrow::Field>(node.arrow_field);
  if (field && field->type.AsFixedSizeList() != nullptr) node.arrow_field.clear();
  for (Node& child : node.children) RemoveFixedListSizes(child);
}

std::string_view GetDurationUnit(const Node& node) {
  constexpr std::array<std::string_view, 4> kUnits = {"s", "ms", "us", "ns"};
  const auto field = ParseFlatBuffer<arrow::Field>(node.arrow_field);
  const arrow::DurationT* const duration = field ? field->type.AsDuration() : nullptr;
  if (duration == nullptr || static_cast<size_t>(duration->unit) >= kUnits.size()) return "";
  return kUnits[duration->unit];
}

std::optional<std::string> EncodeArrowSchema(const Node& root, std::span<const KeyValue> metadata) {
  arrow::SchemaT schema;
  if (!HasArrowField(root) || !ArrowFieldBuilder().BuildChildren(root, schema.fields)) {
    return std::nullopt;
  }
  // pyarrow takes the other keys from here, and not from the footer.
  for (const auto& [key, value] : metadata) {
    schema.custom_metadata.push_back(std::make_unique<arrow::KeyValueT>(
        arrow::KeyValueT{.key = key, .value = value.value_or("")}));
  }
  arrow::MessageT message;
  message.version = kMetadataVersion5;
  message.header.Set(std::move(schema));

  std::string body = SerializeFlatBuffer(message);
  body.resize((body.size() + 7) / 8 * 8);
  std::string bytes(kContinuationMarker);
  bytes += ViewAsBytes(static_cast<uint32_t>(body.size()));
  return EncodeBase64(bytes + body);
}

}  // namespace faro::table::parquet
