#pragma once

#include <gmpxx.h>

#include <cstdint>
#include <optional>
#include <string_view>

#include "faro/codec.h"

namespace faro::group {

// An integer of any size times a power of a base. It leaves machine words only when it must.
class Scaled {
 public:
  explicit Scaled(int base, __int128 units = 0, int exponent = 0)
      : base_(base), exponent_(exponent), small_(units) {}
  // The decimal digits are `high` and then `low`.
  static Scaled OfDigits(bool negative, std::string_view high, std::string_view low, int exponent);

  // The sum has the lesser of the two exponents.
  void Add(const Scaled& other);

  void Pack(Encoder& out) const;
  static Scaled Unpack(int base, const char*& at);

  int exponent() const { return exponent_; }
  std::optional<__int128> small_units() const {
    return big_ ? std::nullopt : std::optional(small_);
  }
  mpz_class units() const;
  mpq_class value() const;

 private:
  void ScaleAndAdd(const Scaled& other);
  // Nothing if that needs more than 128 bits.
  std::optional<__int128> SmallUnitsAt(int exponent) const;
  mpz_class UnitsAt(int exponent) const;

  int base_;
  int exponent_;
  __int128 small_;
  std::optional<mpz_class> big_;  // If it is set, it holds the units.
};

}  // namespace faro::group
