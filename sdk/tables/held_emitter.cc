#include "sdk/tables/held_emitter.h"

#include <utility>

namespace faro::internal {

void HeldEmitter::Emit(int partition, std::string_view key, std::string_view value) {
  Hold({.partition = partition}, key, value);
}

void HeldEmitter::EmitByKey(std::string_view key, size_t hashed, std::string_view value) {
  Hold({.is_by_key = true, .hashed = hashed}, key, value);
}

void HeldEmitter::Release() {
  std::string_view rest = bytes_;
  for (const Held& held : held_) {
    Pass(held.route, rest.substr(0, held.key_size), rest.substr(held.key_size, held.value_size));
    rest.remove_prefix(held.key_size + held.value_size);
  }
  Drop();
}

bool HeldEmitter::Drop() {
  held_.clear();
  bytes_.clear();
  return !std::exchange(has_overflowed_, false);
}

void HeldEmitter::Hold(Route route, std::string_view key, std::string_view value) {
  const size_t size = held_.size() * sizeof(Held) + bytes_.size() + key.size() + value.size();
  if (has_overflowed_ || size > kMaxBytes) {
    Release();
    has_overflowed_ = true;
    Pass(route, key, value);
    return;
  }
  held_.push_back({route, key.size(), value.size()});
  bytes_.append(key).append(value);
}

void HeldEmitter::Pass(Route route, std::string_view key, std::string_view value) {
  if (route.is_by_key) {
    out_.EmitByKey(key, route.hashed, value);
  } else {
    out_.Emit(route.partition, key, value);
  }
}

}  // namespace faro::internal
