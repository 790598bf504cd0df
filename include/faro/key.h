#pragma once

// Composite keys and their order-preserving encoding: byte order equals lexicographic field order.

#include <array>
#include <bit>
#include <concepts>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "faro/codec.h"

namespace faro {

// Marks a key field that sorts in descending order. The job still passes and receives a plain T.
template <class T>
struct Descending;

// Specialise this to use a type as a key field, with
//   static void Encode(const T&, Encoder&);
//   static T Decode(Decoder&);
//   static constexpr size_t kWidth;  // Optional: the size of every encoding.
// The encoding must preserve order, and must be prefix-free.
template <class T>
struct KeyCodec;

// Plain char is excluded, because its signedness varies by platform.
template <std::integral T>
  requires(!std::same_as<T, char> && !std::same_as<T, bool>)
struct KeyCodec<T> {
  using Bits = std::make_unsigned_t<T>;
  static constexpr size_t kWidth = sizeof(T);
  // Flipping the sign bit puts negative numbers first.
  static constexpr auto kSignFlipMask = static_cast<Bits>(std::numeric_limits<T>::min());

  static void Encode(T value, Encoder& out) { out.AppendBigEndian<Bits>(value ^ kSignFlipMask); }
  static T Decode(Decoder& in) { return static_cast<T>(in.TakeBigEndian<Bits>() ^ kSignFlipMask); }
};

namespace internal {

template <class T, class Integer>
struct CastingCodec {
  static constexpr size_t kWidth = sizeof(Integer);
  static void Encode(T value, Encoder& out) {
    KeyCodec<Integer>::Encode(static_cast<Integer>(value), out);
  }
  static T Decode(Decoder& in) { return static_cast<T>(KeyCodec<Integer>::Decode(in)); }
};

}  // namespace internal

template <>
struct KeyCodec<bool> : internal::CastingCodec<bool, uint8_t> {};

template <class T>
  requires std::is_enum_v<T>
struct KeyCodec<T> : internal::CastingCodec<T, std::underlying_type_t<T>> {};

// -0 is 0, and all NaNs are one value, which sorts last.
template <std::floating_point T>
  requires(sizeof(T) <= sizeof(uint64_t))
struct KeyCodec<T> {
  using Bits = std::conditional_t<sizeof(T) == sizeof(uint32_t), uint32_t, uint64_t>;
  static constexpr size_t kWidth = sizeof(T);
  static constexpr Bits kSign = Bits{1} << (8 * sizeof(T) - 1);

  static void Encode(T value, Encoder& out) {
    if (value == 0) value = 0;
    if (__builtin_isnan(value)) value = std::numeric_limits<T>::quiet_NaN();
    const auto bits = std::bit_cast<Bits>(value);
    out.AppendBigEndian<Bits>((bits & kSign) != 0 ? ~bits : bits | kSign);
  }
  static T Decode(Decoder& in) {
    const Bits bits = in.TakeBigEndian<Bits>();
    return std::bit_cast<T>((bits & kSign) != 0 ? bits ^ kSign : ~bits);
  }
};

template <class T>
  requires std::same_as<T, std::string_view> || std::same_as<T, std::string>
struct KeyCodec<T> {
  static void Encode(std::string_view value, Encoder& out) { out.AppendTerminated(value); }
  static T Decode(Decoder& in) { return T(in.TakeTerminated()); }
};

// A fixed-size byte array, whose bytes compare as unsigned.
template <size_t N>
struct KeyCodec<std::array<char, N>> {
  static constexpr size_t kWidth = N;
  static void Encode(const std::array<char, N>& value, Encoder& out) {
    std::memcpy(out.Extend(N), value.data(), N);
  }
  static std::array<char, N> Decode(Decoder& in) {
    std::array<char, N> value;
    std::memcpy(value.data(), in.Take(N).data(), N);
    return value;
  }
};

namespace internal {

template <class T>
struct RemoveDescending {
  using type = T;
};
template <class T>
struct RemoveDescending<Descending<T>> {
  using type = T;
};
template <class T>
using Plain = RemoveDescending<T>::type;

template <class T>
concept KeyField = requires { sizeof(KeyCodec<Plain<T>>); };

// Returns the encoded size of T in bytes, or 0 if the size is variable.
template <class T>
constexpr size_t GetEncodedWidth() {
  if constexpr (requires { KeyCodec<Plain<T>>::kWidth; }) return KeyCodec<Plain<T>>::kWidth;
  return 0;
}

}  // namespace internal

template <class T>
struct KeyCodec<Descending<T>> {
  static void Encode(const T& value, Encoder& out) {
    const size_t start = out.size();
    KeyCodec<T>::Encode(value, out);
    out.InvertFrom(start);
  }
  static T Decode(Decoder& in) {
    in.Invert();
    T value = KeyCodec<T>::Decode(in);
    in.Invert();
    return value;
  }
};

// A tuple of fields: read it with get<N>(key) or a structured binding.
template <class... F>
struct Key : std::tuple<internal::Plain<F>...> {
  static_assert(sizeof...(F) > 0, "A key needs at least one field");
  static_assert((internal::KeyField<F> && ...),
                "A key field must be an integer (not plain char), bool, enum, float, double or "
                "string, or have a faro::KeyCodec");

  using Tuple = std::tuple<internal::Plain<F>...>;
  static constexpr size_t kFields = sizeof...(F);
  // The encoded size in bytes, or 0 if the size is variable.
  static constexpr size_t kWidth =
      ((internal::GetEncodedWidth<F>() != 0) && ...) ? (internal::GetEncodedWidth<F>() + ...) : 0;

  Key() = default;
  // Unlike tuple's constructor this is not a template, so brace initialization diagnoses narrowing.
  constexpr Key(internal::Plain<F>... fields) : Tuple(std::move(fields)...) {}
  template <std::same_as<Tuple> T>
  constexpr Key(T fields) : Tuple(std::move(fields)) {}

  constexpr const Tuple& tuple() const { return *this; }
  // Deleted because tuple comparison would ignore Descending. Compare tuple() to get that order.
  friend void operator<=>(const Key&, const Key&) = delete;

  // Appends the fields, and returns the size that `out` had after the first `kHead` of them.
  template <size_t kHead = 0>
  size_t Encode(Encoder& out) const {
    size_t prefix_end = out.size();
    [&]<size_t... I>(std::index_sequence<I...>) {
      ((KeyCodec<F>::Encode(std::get<I>(tuple()), out),
        prefix_end = I < kHead ? out.size() : prefix_end),
       ...);
    }(std::index_sequence_for<F...>());
    return prefix_end;
  }

  static Key Decode(Decoder& in) { return Key{KeyCodec<F>::Decode(in)...}; }

  // Reads only the first `kHead` fields, as a tuple.
  template <size_t kHead>
  static auto DecodeHead(Decoder& in) {
    return [&]<size_t... I>(std::index_sequence<I...>) {
      return std::tuple<std::tuple_element_t<I, Tuple>...>{
          std::tuple_element_t<I, std::tuple<KeyCodec<F>...>>::Decode(in)...};
    }(std::make_index_sequence<kHead>());
  }
};

}  // namespace faro

template <class... F>
struct std::tuple_size<faro::Key<F...>> : std::integral_constant<size_t, sizeof...(F)> {};
template <size_t I, class... F>
struct std::tuple_element<I, faro::Key<F...>>
    : std::tuple_element<I, typename faro::Key<F...>::Tuple> {};
