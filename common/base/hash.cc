#include "common/base/hash.h"

#include <xxhash.h>

#include <new>

#include "common/base/checksum.h"
#include "common/base/hash_parts.h"

// The same XXH3 functions, dispatched to the widest SIMD instructions that the processor supports.
#if defined(__x86_64__) && __has_include(<xxh_x86dispatch.h>)
#include <xxh_x86dispatch.h>
#endif

namespace faro {

uint64_t HashBytes(std::string_view bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

uint64_t HashParts(std::initializer_list<std::string_view> parts) {
  Checksum checksum;
  for (const std::string_view part : parts) checksum.Update(part);
  return checksum.value();
}

Checksum::Checksum() : state_(XXH3_createState()) {
  if (state_ == nullptr) throw std::bad_alloc();
  XXH3_64bits_reset(state_);
}

Checksum::~Checksum() { XXH3_freeState(state_); }

void Checksum::Update(std::string_view bytes) {
  XXH3_64bits_update(state_, bytes.data(), bytes.size());
}

uint64_t Checksum::value() const { return XXH3_64bits_digest(state_); }

}  // namespace faro
