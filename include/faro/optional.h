#pragma once

// The KeyCodec for std::optional. An empty optional sorts last.

#include <optional>

#include "faro/key.h"

namespace faro {

template <class T>
  requires requires { sizeof(KeyCodec<T>); }
struct KeyCodec<std::optional<T>> {
  static void Encode(const std::optional<T>& value, Encoder& out) {
    KeyCodec<bool>::Encode(!value.has_value(), out);
    if (value) KeyCodec<T>::Encode(*value, out);
  }
  static std::optional<T> Decode(Decoder& in) {
    const bool is_empty = KeyCodec<bool>::Decode(in);
    if (is_empty) return std::nullopt;
    return KeyCodec<T>::Decode(in);
  }
};

}  // namespace faro
