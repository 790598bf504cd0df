#include "jobs/group/scaled.h"

#include <algorithm>
#include <string>

#include "table/serialized_value.h"

namespace faro::group {
namespace {

enum class Width : uint8_t { k32, k64, k128, kAny };

mpz_class Power(int base, int exponent) {
  mpz_class power;
  mpz_ui_pow_ui(power.get_mpz_t(), base, exponent);
  return power;
}

}  // namespace

Scaled Scaled::OfDigits(bool negative, std::string_view high, std::string_view low, int exponent) {
  constexpr size_t kDigitsInAWord = 18;
  Scaled number(10, 0, exponent);
  if (high.size() + low.size() > kDigitsInAWord) {
    number.big_.emplace(std::string(negative ? "-" : "").append(high).append(low), 10);
    return number;
  }
  int64_t units = 0;
  for (const char digit : high) units = 10 * units + (digit - '0');
  for (const char digit : low) units = 10 * units + (digit - '0');
  number.small_ = negative ? -units : units;
  return number;
}

void Scaled::Add(const Scaled& other) {
  __int128 sum = 0;
  const bool are_alike = exponent_ == other.exponent_ && !big_ && !other.big_;
  if (are_alike && !__builtin_add_overflow(small_, other.small_, &sum)) [[likely]] {
    small_ = sum;
  } else {
    ScaleAndAdd(other);
  }
}

[[gnu::noinline]] void Scaled::ScaleAndAdd(const Scaled& other) {
  const int exponent = std::min(exponent_, other.exponent_);
  const std::optional<__int128> ours = SmallUnitsAt(exponent);
  const std::optional<__int128> theirs = other.SmallUnitsAt(exponent);
  __int128 sum = 0;
  if (ours && theirs && !__builtin_add_overflow(*ours, *theirs, &sum)) {
    small_ = sum;
  } else {
    big_ = mpz_class(UnitsAt(exponent) + other.UnitsAt(exponent));
  }
  exponent_ = exponent;
}

void Scaled::Pack(Encoder& out) const {
  table::SerializeTrivial(static_cast<int16_t>(exponent_), out);
  if (big_) {
    table::SerializeTrivial(Width::kAny, out);
    table::SerializeText(big_->get_str(32), out);
  } else if (small_ == static_cast<int32_t>(small_)) {
    table::SerializeTrivial(Width::k32, out);
    table::SerializeTrivial(static_cast<int32_t>(small_), out);
  } else if (small_ == static_cast<int64_t>(small_)) {
    table::SerializeTrivial(Width::k64, out);
    table::SerializeTrivial(static_cast<int64_t>(small_), out);
  } else {
    table::SerializeTrivial(Width::k128, out);
    table::SerializeTrivial(small_, out);
  }
}

Scaled Scaled::Unpack(int base, const char*& at) {
  Scaled number(base, 0, table::DeserializeTrivial<int16_t>(at));
  switch (table::DeserializeTrivial<Width>(at)) {
    case Width::k32:
      number.small_ = table::DeserializeTrivial<int32_t>(at);
      break;
    case Width::k64:
      number.small_ = table::DeserializeTrivial<int64_t>(at);
      break;
    case Width::k128:
      number.small_ = table::DeserializeTrivial<__int128>(at);
      break;
    case Width::kAny:
      number.big_.emplace(std::string(table::DeserializeText(at)), 32);
  }
  return number;
}

mpz_class Scaled::units() const {
  if (big_) return *big_;
  const mpz_class high = static_cast<int64_t>(small_ >> 64);
  return (high << 64) + static_cast<uint64_t>(small_);
}

mpq_class Scaled::value() const {
  if (exponent_ >= 0) return {UnitsAt(0)};
  return mpq_class(units()) / Power(base_, -exponent_);
}

std::optional<__int128> Scaled::SmallUnitsAt(int exponent) const {
  if (big_) return std::nullopt;
  __int128 units = small_;
  for (int steps = exponent_ - exponent; steps > 0 && units != 0;) {
    const int taken = base_ == 2 ? std::min(steps, 62) : 1;
    const int64_t factor = base_ == 2 ? int64_t{1} << taken : base_;
    if (__builtin_mul_overflow(units, factor, &units)) return std::nullopt;
    steps -= taken;
  }
  return units;
}

mpz_class Scaled::UnitsAt(int exponent) const {
  return units() * Power(base_, exponent_ - exponent);
}

}  // namespace faro::group
