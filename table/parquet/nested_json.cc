#include "table/parquet/nested_json.h"

#include <cmath>

#include "table/parquet/entries.h"
#include "table/parquet/leaf_values.h"
#include "table/value_text.h"

namespace faro::table::parquet {

void AppendJsonLenient(Value value, Encoder& out) {
  const bool is_real = value.kind == Value::Kind::kFloat || value.kind == Value::Kind::kDouble;
  // JSON has no literal for infinity, but 1e999 overflows to infinity when parsed as a double.
  if (is_real && std::isinf(value.real)) return out.Append(value.real < 0 ? "-1e999" : "1e999");
  if (value.kind == Value::Kind::kText) value.kind = Value::Kind::kBytes;
  AppendJson(value, out);
}

void JsonAssembler::AppendElements(const Node& repeated, std::string_view brackets,
                                   const auto& append_element) {
  out_->Append(brackets.substr(0, 1));
  if (PeekDefinition(repeated) < repeated.definition_level) {
    SkipNullEntries(repeated);
  } else {
    append_element();
    while (GetLeafCursor(repeated).next_repetition == repeated.repetition_level) {
      if (out_->size() > max_size_) ThrowRowTooLargeError(max_size_);
      out_->Append(",");
      append_element();
    }
  }
  out_->Append(brackets.substr(1));
}

void JsonAssembler::Assemble(const Node& node, std::span<const std::string_view> entries,
                             uint64_t max_size, Encoder& out) {
  first_leaf_ = node.first_leaf;
  max_size_ = max_size;
  out_ = &out;
  leaves_.clear();
  for (const std::string_view unread : entries) leaves_.push_back({unread});
  AppendField(node);
  for (const LeafCursor& leaf : leaves_) {
    if (!leaf.unread.empty()) ThrowInconsistentLeavesError();
  }
}

void JsonAssembler::AppendField(const Node& node) {
  if (node.repetition == Repetition::kRepeated) {
    AppendElements(node, "[]", [&] { AppendContent(node); });
  } else if (PeekDefinition(node) < node.definition_level) {
    out_->Append("null");
    SkipNullEntries(node);
  } else {
    AppendContent(node);
  }
}

void JsonAssembler::AppendContent(const Node& node) {
  if (node.is_leaf()) return AppendJsonLenient(ConsumeValue(node), *out_);
  if (node.type.logical_type == LogicalType::kStruct) return AppendStruct(node);
  const Node& repeated = node.children.front();
  if (node.type.logical_type == LogicalType::kList && !IsTwoLevelList(node)) {
    AppendElements(repeated, "[]", [&] { AppendField(repeated.children.front()); });
  } else if (node.type.logical_type == LogicalType::kMap && repeated.children.front().is_flat()) {
    AppendElements(repeated, "{}", [&] { AppendPair(repeated); });
  } else {
    AppendField(repeated);
  }
}

void JsonAssembler::AppendStruct(const Node& node) {
  for (const Node& member : node.children) {
    out_->Append(&member == &node.children.front() ? "{" : ",");
    AppendJsonLenient(Value::MakeText(member.name), *out_);
    out_->Append(":");
    AppendField(member);
  }
  out_->Append("}");
}

void JsonAssembler::AppendPair(const Node& pair) {
  std::string scratch;
  AppendJsonLenient(Value::MakeText(FormatValue(ConsumeValue(pair.children[0]), scratch)), *out_);
  out_->Append(":");
  AppendField(pair.children[1]);
}

void JsonAssembler::SkipNullEntries(const Node& node) {
  if (node.is_leaf()) ConsumeValue(node);
  for (const Node& child : node.children) SkipNullEntries(child);
}

Value JsonAssembler::ConsumeValue(const Node& leaf) {
  const bool has_value = PeekDefinition(leaf) == leaf.definition_level;
  LeafCursor& cursor = GetLeafCursor(leaf);
  const char* position = cursor.unread.data() + 1;
  const Value value = has_value
                          ? DecodeRawValue(leaf.type, ReadRawValue(leaf.type, position), scratch_)
                          : Value::MakeNull();
  if (leaf.repetition_level > 0) cursor.next_repetition = DeserializeTrivial<uint8_t>(position);
  cursor.unread.remove_prefix(position - cursor.unread.data());
  return value;
}

uint8_t JsonAssembler::PeekDefinition(const Node& node) {
  const std::string_view unread = GetLeafCursor(node).unread;
  if (unread.empty()) ThrowInconsistentLeavesError();
  return unread.front();
}

}  // namespace faro::table::parquet
