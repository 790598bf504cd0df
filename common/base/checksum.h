#pragma once

#include <cstdint>
#include <string_view>

struct XXH3_state_s;

namespace faro {

// Computes incrementally what Hash returns for the concatenated bytes.
class Checksum {
 public:
  Checksum();
  Checksum(const Checksum&) = delete;
  Checksum& operator=(const Checksum&) = delete;
  ~Checksum();

  void Update(std::string_view bytes);
  uint64_t value() const;

 private:
  XXH3_state_s* state_;
};

}  // namespace faro
