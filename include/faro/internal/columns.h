#pragma once

// Keys and values as text: the rows of a job without a reduce, and the names of groups.

#include <string>
#include <tuple>

#include "faro/errors.h"
#include "faro/output.h"
#include "faro/value.h"

namespace faro::internal {

template <class T>
std::tuple<const T&> ToColumnTuple(const T& value) {
  return {value};
}
template <class... T>
std::tuple<const T&...> ToColumnTuple(const std::tuple<T...>& values) {
  return values;
}
inline std::tuple<> ToColumnTuple(const NoValue& /*value*/) { return {}; }

template <class... K, class... V>
[[gnu::noinline]] void WriteRow(Output& out, const std::tuple<K...>& key,
                                const std::tuple<V...>& value) {
  if constexpr ((Column<K> && ...) && (Column<std::remove_cvref_t<V>> && ...)) {
    std::apply(
        [&](const K&... fields) {
          std::apply([&](const auto&... value_fields) { out.Row(fields..., value_fields...); },
                     value);
        },
        key);
  } else {
    throw BadInput(
        "the job has no Reduce, and its records are not text and numbers; add one, or write to "
        "task().part()");
  }
}

template <class T>
std::string FormatKeyField(const T& field) {
  if constexpr (std::is_enum_v<T>) {
    return std::to_string(static_cast<int64_t>(field));
  } else if constexpr (std::is_arithmetic_v<T>) {
    return std::to_string(field);
  } else if constexpr (requires {
                         std::string(field.begin(), field.end());
                         requires sizeof(*field.begin()) == 1;
                       }) {
    return {field.begin(), field.end()};
  } else {
    return "?";
  }
}

}  // namespace faro::internal
