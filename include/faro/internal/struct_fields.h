#pragma once

// Compile-time reflection over the fields of a plain struct, which needs no annotations.

#include <cstddef>
#include <tuple>
#include <type_traits>

namespace faro::internal {

inline constexpr size_t kMaxFields = 12;

struct AnyField {
  template <class T>
  operator T() const;  // NOLINT(google-explicit-constructor)
};

// Counts the fields of T as the largest number of initialisers that T accepts.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#pragma GCC diagnostic ignored "-Wconversion"
template <class T, class... Fields>
constexpr size_t CountFields() {
  if constexpr (sizeof...(Fields) <= kMaxFields && requires { T{Fields{}..., AnyField{}}; }) {
    return CountFields<T, Fields..., AnyField>();
  } else {
    return sizeof...(Fields);
  }
}
#pragma GCC diagnostic pop

template <class T>
concept PlainStruct =
    std::is_class_v<T> && std::is_aggregate_v<T> && (CountFields<T>() <= kMaxFields) &&
    (CountFields<T>() > 0 || std::is_empty_v<T>);

// Calls `visit` with all fields of `value`, in order. A bit-field is passed as a copy that is valid
// only during the call. A C++23 structured binding needs the exact field count, so each count has a
// branch.
template <PlainStruct T>
auto VisitFields(const T& value, auto visit) {
  constexpr size_t kCount = CountFields<T>();
  if constexpr (kCount == 0) {
    return visit();
  } else if constexpr (kCount == 1) {
    const auto& [a] = value;
    return visit(a);
  } else if constexpr (kCount == 2) {
    const auto& [a, b] = value;
    return visit(a, b);
  } else if constexpr (kCount == 3) {
    const auto& [a, b, c] = value;
    return visit(a, b, c);
  } else if constexpr (kCount == 4) {
    const auto& [a, b, c, d] = value;
    return visit(a, b, c, d);
  } else if constexpr (kCount == 5) {
    const auto& [a, b, c, d, e] = value;
    return visit(a, b, c, d, e);
  } else if constexpr (kCount == 6) {
    const auto& [a, b, c, d, e, f] = value;
    return visit(a, b, c, d, e, f);
  } else if constexpr (kCount == 7) {
    const auto& [a, b, c, d, e, f, g] = value;
    return visit(a, b, c, d, e, f, g);
  } else if constexpr (kCount == 8) {
    const auto& [a, b, c, d, e, f, g, h] = value;
    return visit(a, b, c, d, e, f, g, h);
  } else if constexpr (kCount == 9) {
    const auto& [a, b, c, d, e, f, g, h, i] = value;
    return visit(a, b, c, d, e, f, g, h, i);
  } else if constexpr (kCount == 10) {
    const auto& [a, b, c, d, e, f, g, h, i, j] = value;
    return visit(a, b, c, d, e, f, g, h, i, j);
  } else if constexpr (kCount == 11) {
    const auto& [a, b, c, d, e, f, g, h, i, j, k] = value;
    return visit(a, b, c, d, e, f, g, h, i, j, k);
  } else if constexpr (kCount == 12) {
    const auto& [a, b, c, d, e, f, g, h, i, j, k, l] = value;
    return visit(a, b, c, d, e, f, g, h, i, j, k, l);
  }
}

struct ListTypes {
  template <class... Field>
  std::type_identity<std::tuple<Field...>> operator()(const Field&... /*fields*/) const {
    return {};
  }
};

template <PlainStruct T>
using FieldTypes = decltype(VisitFields(std::declval<T>(), ListTypes()))::type;

}  // namespace faro::internal
