#pragma once

// Conversions between a job's typed values and the scalars of the library behind faro/tables.h.

#include <concepts>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>
#include <type_traits>

#include "faro/table.h"
#include "faro/time.h"

namespace faro::internal {

struct ScalarType {
  enum class Kind : uint8_t { kText, kBool, kInteger, kUnsigned64, kFloat, kDouble, kDate, kTime };

  Kind kind = Kind::kText;
  bool is_optional = false;
  // The valid range of a kInteger.
  int64_t min_value = 0;
  int64_t max_value = 0;
  int64_t ticks_per_second = 0;  // The resolution of a kTime.
};

struct Scalar {
  bool is_null = false;
  int64_t integer = 0;  // Also a bool, the bits of a kUnsigned64, and days or ticks since 1970.
  double real = 0;
  std::string_view text;
};

template <class T, class... Units>
concept TimeIn = (std::same_as<T, std::chrono::sys_time<Units>> || ...);

template <class T>
concept TimeScalar = TimeIn<T, std::chrono::days, std::chrono::seconds, std::chrono::milliseconds,
                            std::chrono::microseconds, std::chrono::nanoseconds>;

template <class T>
concept NonNullScalar = FieldType<T> || std::same_as<T, bool> || TimeScalar<T>;

template <class T>
constexpr ScalarType GetScalarType() {
  using enum ScalarType::Kind;
  if constexpr (Optional<T>) {
    ScalarType type = GetScalarType<typename T::value_type>();
    type.is_optional = true;
    return type;
  } else if constexpr (std::same_as<T, Date>) {
    return {.kind = kDate};
  } else if constexpr (TimeScalar<T>) {
    return {.kind = kTime, .ticks_per_second = T::period::den};
  } else if constexpr (std::same_as<T, bool>) {
    return {.kind = kBool};
  } else if constexpr (std::unsigned_integral<T> && sizeof(T) == sizeof(uint64_t)) {
    return {.kind = kUnsigned64};
  } else if constexpr (std::integral<T>) {
    using Limits = std::numeric_limits<T>;
    return {.kind = kInteger, .min_value = Limits::min(), .max_value = Limits::max()};
  } else if constexpr (std::floating_point<T>) {
    return {.kind = std::same_as<T, float> ? kFloat : kDouble};
  } else {
    return {.kind = kText};
  }
}

template <class T>
inline constexpr ScalarType kScalarType = GetScalarType<T>();

template <class T>
T FromScalar(const Scalar& scalar) {
  if constexpr (Optional<T>) {
    if (scalar.is_null) return std::nullopt;
    return FromScalar<typename T::value_type>(scalar);
  } else if constexpr (TimeScalar<T>) {
    return T(typename T::duration(scalar.integer));
  } else if constexpr (std::integral<T>) {
    return static_cast<T>(scalar.integer);
  } else if constexpr (std::floating_point<T>) {
    return static_cast<T>(scalar.real);
  } else {
    return T(scalar.text);
  }
}

template <class T>
Scalar ToScalar(const T& value) {
  Scalar scalar;
  if constexpr (Optional<T>) {
    if (value) return ToScalar(*value);
    scalar.is_null = true;
  } else if constexpr (TimeScalar<T>) {
    scalar.integer = value.time_since_epoch().count();
  } else if constexpr (std::integral<T>) {
    scalar.integer = static_cast<int64_t>(value);
  } else if constexpr (std::floating_point<T>) {
    scalar.real = value;
  } else {
    scalar.text = value;
  }
  return scalar;
}

}  // namespace faro::internal
