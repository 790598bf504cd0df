#pragma once

// Serializes values for transfer between tasks: the Value::Kind, followed by that kind's payload.

#include <cstring>
#include <string_view>

#include "common/base/bytes.h"
#include "faro/codec.h"
#include "table/value.h"

namespace faro::table {

inline void SerializeText(std::string_view text, Encoder& out) {
  const auto size = static_cast<uint32_t>(text.size());
  StoreVarint(out.Extend(GetVarintSize(size)), size);
  out.Append(text);
}

// Serializes as one text the bytes that are appended to `out` between construction and End, usually
// without copying them.
class TextSerializer {
 public:
  explicit TextSerializer(Encoder& out) : out_(out), start_(out.size()) { out.Extend(1); }

  void End() {
    const auto size = static_cast<uint32_t>(out_.size() - start_ - 1);
    const size_t extra_bytes = GetVarintSize(size) - 1;
    char* const cursor = out_.Extend(extra_bytes) - size - 1;
    if (extra_bytes > 0) std::memmove(cursor + 1 + extra_bytes, cursor + 1, size);
    StoreVarint(cursor, size);
  }

 private:
  Encoder& out_;
  size_t start_;
};

// Each Deserialize function advances `cursor` past the bytes that it reads, and returns views into
// them.
inline std::string_view DeserializeText(const char*& cursor) {
  uint32_t size = 0;
  const char* const start = LoadVarint(cursor, size);
  cursor = start + size;
  return {start, size};
}

template <class T>
void SerializeTrivial(const T& object, Encoder& out) {
  StoreUnaligned(out.Extend(sizeof object), object);
}

template <class T>
T DeserializeTrivial(const char*& cursor) {
  cursor += sizeof(T);
  return LoadUnaligned<T>(cursor - sizeof(T));
}

// Equivalent to SerializeValue for a kRaw value.
[[gnu::always_inline]] inline void SerializeRawValue(std::string_view raw, Encoder& out) {
  const auto size = static_cast<uint32_t>(raw.size());
  char* const cursor = out.Extend(sizeof(Value::Kind) + GetVarintSize(size) + size);
  StoreUnaligned(cursor, Value::Kind::kRaw);
  internal::CopyBytes(StoreVarint(cursor + sizeof(Value::Kind), size), raw);
}

inline void SerializeValue(const Value& value, Encoder& out) {
  using enum Value::Kind;
  SerializeTrivial(value.kind, out);
  switch (value.kind) {
    case kMissing:
    case kNull:
      return;
    case kBool:
    case kInteger:
      return SerializeTrivial(value.integer, out);
    case kFloat:
    case kDouble:
      return SerializeTrivial(value.real, out);
    case kDate:
    case kTime:
    case kLocalTime:
      SerializeTrivial(value.integer, out);
      SerializeTrivial(value.nanoseconds, out);
      [[fallthrough]];
    default:
      return SerializeText(value.text, out);
  }
}

inline Value DeserializeValue(const char*& cursor) {
  using enum Value::Kind;
  Value value{.kind = DeserializeTrivial<Value::Kind>(cursor)};
  switch (value.kind) {
    case kMissing:
    case kNull:
      break;
    case kBool:
    case kInteger:
      value.integer = DeserializeTrivial<int64_t>(cursor);
      break;
    case kFloat:
    case kDouble:
      value.real = DeserializeTrivial<double>(cursor);
      break;
    case kDate:
    case kTime:
    case kLocalTime:
      value.integer = DeserializeTrivial<int64_t>(cursor);
      value.nanoseconds = DeserializeTrivial<uint32_t>(cursor);
      [[fallthrough]];
    default:
      value.text = DeserializeText(cursor);
  }
  return value;
}

}  // namespace faro::table
