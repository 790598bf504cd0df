#pragma once

// Codecs for the values of records. Their encoding need not preserve order.

#include <array>
#include <concepts>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "faro/codec.h"
#include "faro/internal/struct_fields.h"

namespace faro {

// The value of records that are only a key.
struct NoValue {};

namespace internal {

// The codec for vectors, arrays, pairs, optionals and plain structs. It is separate from
// ValueCodec, so that a job's own specialization for such a type is not ambiguous.
template <class T>
struct ComposedCodec {};

}  // namespace internal

// Specialise this to use another type as a value, with
//   static void Encode(const T&, Encoder&);
//   static T Decode(Decoder&);
template <class T>
struct ValueCodec : internal::ComposedCodec<T> {};

template <>
struct ValueCodec<NoValue> {
  static void Encode(NoValue /*value*/, Encoder& /*out*/) {}
  static NoValue Decode(Decoder& /*in*/) { return {}; }
};

template <class T>
  requires std::is_arithmetic_v<T> || std::is_enum_v<T>
struct ValueCodec<T> {
  static void Encode(T value, Encoder& out) {
    std::memcpy(out.Extend(sizeof value), &value, sizeof value);
  }
  static T Decode(Decoder& in) {
    T value;
    std::memcpy(&value, in.Take(sizeof value).data(), sizeof value);
    return value;
  }
};

namespace internal {

template <class T>
concept Text = std::same_as<T, std::string_view> || std::same_as<T, std::string>;

template <class T>
concept IsValue = requires(Decoder& in) { ValueCodec<T>::Decode(in); };

}  // namespace internal

template <internal::Text T>
struct ValueCodec<T> {
  static void Encode(std::string_view value, Encoder& out) {
    out.AppendBigEndian(static_cast<uint32_t>(value.size()));
    out.Append(value);
  }
  static T Decode(Decoder& in) { return T(in.Take(in.TakeBigEndian<uint32_t>())); }
};

template <internal::IsValue... T>
struct ValueCodec<std::tuple<T...>> {
  static void Encode(const std::tuple<T...>& value, Encoder& out) {
    std::apply([&](const T&... parts) { (ValueCodec<T>::Encode(parts, out), ...); }, value);
  }
  static std::tuple<T...> Decode(Decoder& in) { return {ValueCodec<T>::Decode(in)...}; }
};

namespace internal {

template <IsValue T>
struct ComposedCodec<std::vector<T>> {
  static void Encode(const std::vector<T>& values, Encoder& out) {
    out.AppendBigEndian(static_cast<uint32_t>(values.size()));
    for (const T& value : values) ValueCodec<T>::Encode(value, out);
  }
  static std::vector<T> Decode(Decoder& in) {
    const auto size = in.TakeBigEndian<uint32_t>();
    std::vector<T> values;
    values.reserve(size);
    while (values.size() < size) values.push_back(ValueCodec<T>::Decode(in));
    return values;
  }
};

template <IsValue T, size_t N>
struct ComposedCodec<std::array<T, N>> {
  static void Encode(const std::array<T, N>& values, Encoder& out) {
    for (const T& value : values) ValueCodec<T>::Encode(value, out);
  }
  static std::array<T, N> Decode(Decoder& in) {
    std::array<T, N> values;
    for (T& value : values) value = ValueCodec<T>::Decode(in);
    return values;
  }
};

template <IsValue A, IsValue B>
struct ComposedCodec<std::pair<A, B>> {
  static void Encode(const std::pair<A, B>& pair, Encoder& out) {
    ValueCodec<A>::Encode(pair.first, out);
    ValueCodec<B>::Encode(pair.second, out);
  }
  static std::pair<A, B> Decode(Decoder& in) {
    return {ValueCodec<A>::Decode(in), ValueCodec<B>::Decode(in)};
  }
};

template <IsValue T>
struct ComposedCodec<std::optional<T>> {
  static void Encode(const std::optional<T>& value, Encoder& out) {
    ValueCodec<bool>::Encode(value.has_value(), out);
    if (value) ValueCodec<T>::Encode(*value, out);
  }
  static std::optional<T> Decode(Decoder& in) {
    if (!ValueCodec<bool>::Decode(in)) return std::nullopt;
    return ValueCodec<T>::Decode(in);
  }
};

template <class T, class Fields>
struct StructCodec {};

template <class T, IsValue... Field>
struct StructCodec<T, std::tuple<Field...>> {
  static void Encode(const T& value, Encoder& out) {
    VisitFields(value,
                [&](const Field&... fields) { (ValueCodec<Field>::Encode(fields, out), ...); });
  }
  static T Decode([[maybe_unused]] Decoder& in) { return T{ValueCodec<Field>::Decode(in)...}; }
};

// std::array also satisfies PlainStruct, but has its own codec.
template <PlainStruct T>
  requires(!requires { std::tuple_size<T>::value; })
struct ComposedCodec<T> : StructCodec<T, FieldTypes<T>> {};

// Returns the encoded `value`. A string is returned as is, with no length prefix and no copy.
template <class V>
std::string_view EncodeValue(const V& value, Encoder& out) {
  if constexpr (Text<V>) {
    return value;
  } else {
    out.Clear();
    ValueCodec<V>::Encode(value, out);
    return out.bytes();
  }
}

template <class V>
V DecodeValue(std::string_view bytes, std::string& scratch) {
  if constexpr (Text<V>) {
    return V(bytes);
  } else {
    Decoder in(bytes, scratch);
    return ValueCodec<V>::Decode(in);
  }
}

}  // namespace internal
}  // namespace faro
