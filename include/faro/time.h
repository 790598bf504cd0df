#pragma once

// Codecs for timestamps as key fields and as values. The types are std::chrono's, in UTC.

#include <chrono>
#include <concepts>
#include <cstddef>

#include "faro/key.h"
#include "faro/value.h"

namespace faro {

using Time = std::chrono::sys_time<std::chrono::microseconds>;
using Date = std::chrono::sys_days;

template <class Unit>
struct KeyCodec<std::chrono::sys_time<Unit>> {
  using Ticks = KeyCodec<typename Unit::rep>;
  static constexpr size_t kWidth = Ticks::kWidth;

  static void Encode(std::chrono::sys_time<Unit> time, Encoder& out) {
    Ticks::Encode(time.time_since_epoch().count(), out);
  }
  static std::chrono::sys_time<Unit> Decode(Decoder& in) {
    return std::chrono::sys_time<Unit>(Unit(Ticks::Decode(in)));
  }
};

template <class Unit>
struct ValueCodec<std::chrono::sys_time<Unit>> : KeyCodec<std::chrono::sys_time<Unit>> {};

}  // namespace faro
