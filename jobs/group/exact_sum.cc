#include "jobs/group/exact_sum.h"

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <cstdlib>
#include <limits>

#include "faro/errors.h"
#include "table/serialized_value.h"

namespace faro::group {
namespace {

constexpr int kDoubleBits = std::numeric_limits<double>::digits;

double NearestDouble(const mpq_class& exact) {
  // More bits than a double has, and one that says whether any follow. strtod rounds them rightly.
  const auto bits = [](const mpz_class& number) {
    return static_cast<int64_t>(mpz_sizeinbase(number.get_mpz_t(), 2));
  };
  const int64_t shift = std::max<int64_t>(0, 64 + bits(exact.get_den()) - bits(exact.get_num()));
  const mpz_class shifted = abs(exact.get_num()) << shift;
  const mpz_class digits = shifted / exact.get_den();
  const bool has_more = digits * exact.get_den() != shifted;
  const std::string text = fmt::format("{}0x{}.{}p-{}", exact < 0 ? "-" : "", digits.get_str(16),
                                       has_more ? 1 : 0, shift);
  return std::strtod(text.c_str(), nullptr);
}

// One division of two integers that doubles hold exactly gives the nearest double.
std::optional<double> QuickQuotient(const Scaled& decimal, uint64_t divisor) {
  constexpr int64_t kExact = int64_t{1} << kDoubleBits;
  const std::optional<__int128> units = decimal.small_units();
  if (!units || *units > kExact || *units < -kExact) return std::nullopt;
  for (int exponent = decimal.exponent(); exponent < 0 && divisor <= kExact; ++exponent) {
    divisor *= 10;
  }
  if (divisor > kExact) return std::nullopt;
  return static_cast<double>(*units) / static_cast<double>(divisor);
}

}  // namespace

bool ExactSum::CanAdd(const table::Number& term) {
  return std::ssize(term.integer_part) + std::ssize(term.fraction) <= kMaxDigits &&
         std::abs(term.exponent) <= kMaxDigits;
}

ExactSum::ExactSum(int64_t term) : terms_(kDecimals), decimals_(10, term) {}

ExactSum::ExactSum(double term) : terms_(kDoubles) {
  if (std::isnan(term)) {
    terms_ = kNan;
  } else if (std::isinf(term)) {
    terms_ = term > 0 ? kInfinity : kMinusInfinity;
  } else if (term != 0) {
    int exponent = 0;
    const auto units = static_cast<int64_t>(std::ldexp(std::frexp(term, &exponent), kDoubleBits));
    const int zeros = std::countr_zero(static_cast<uint64_t>(units));
    doubles_ = Scaled(2, units >> zeros, exponent - kDoubleBits + zeros);
  }
}

ExactSum::ExactSum(const table::Number& term) : terms_(kDecimals) {
  if (term.form == table::Number::Form::kNan) {
    terms_ = kNan;
  } else if (term.form == table::Number::Form::kInfinite) {
    terms_ = term.negative ? kMinusInfinity : kInfinity;
  } else {
    const auto exponent = static_cast<int>(term.exponent - std::ssize(term.fraction));
    decimals_ = Scaled::OfDigits(term.negative, term.integer_part, term.fraction, exponent);
    if (exponent > 0) decimals_.Add(Scaled(10));  // Which writes out its zeros.
  }
}

void ExactSum::Add(const ExactSum& other) {
  if ((other.terms_ & kDecimals) != 0) decimals_.Add(other.decimals_);
  if ((other.terms_ & kDoubles) != 0) doubles_.Add(other.doubles_);
  terms_ |= other.terms_;
}

void ExactSum::Pack(Encoder& out) const {
  table::SerializeTrivial(terms_, out);
  if ((terms_ & kDecimals) != 0) decimals_.Pack(out);
  if ((terms_ & kDoubles) != 0) doubles_.Pack(out);
}

ExactSum ExactSum::Unpack(const char*& at) {
  ExactSum sum;
  sum.terms_ = table::DeserializeTrivial<uint8_t>(at);
  if ((sum.terms_ & kDecimals) != 0) sum.decimals_ = Scaled::Unpack(10, at);
  if ((sum.terms_ & kDoubles) != 0) sum.doubles_ = Scaled::Unpack(2, at);
  return sum;
}

table::Value ExactSum::Total(std::string& scratch) const {
  return terms_ == kDecimals ? DecimalTotal(scratch) : Mean(1);
}

table::Value ExactSum::Mean(uint64_t count) const {
  constexpr int kBothInfinities = kInfinity | kMinusInfinity;
  if (terms_ == 0) return table::Value::MakeNull();
  if ((terms_ & kNan) != 0 || (terms_ & kBothInfinities) == kBothInfinities) {
    return table::Value::MakeDouble(NAN);
  }
  if ((terms_ & kBothInfinities) != 0) {
    return table::Value::MakeDouble((terms_ & kInfinity) != 0 ? INFINITY : -INFINITY);
  }
  const double quotient = Quotient(count);
  if (std::isinf(quotient)) throw BadRecord("it is too large for a double");
  return table::Value::MakeDouble(quotient);
}

double ExactSum::Quotient(uint64_t divisor) const {
  if (terms_ == kDecimals) {
    if (const std::optional<double> quick = QuickQuotient(decimals_, divisor)) return *quick;
  }
  if (const auto units = doubles_.small_units(); terms_ == kDoubles && divisor == 1 && units) {
    // The conversion rounds to nearest. Units too small for a normal double need no rounding.
    return std::ldexp(static_cast<double>(*units), doubles_.exponent());
  }
  return NearestDouble((decimals_.value() + doubles_.value()) / mpz_class(divisor));
}

table::Value ExactSum::DecimalTotal(std::string& scratch) const {
  const auto scale = static_cast<size_t>(-decimals_.exponent());
  const std::optional<__int128> small = decimals_.small_units();
  if (small && *small == static_cast<int64_t>(*small)) {
    if (scale == 0) return table::Value::MakeInteger(static_cast<int64_t>(*small));
    scratch = fmt::format_int(static_cast<int64_t>(*small)).c_str();
  } else {
    const mpz_class units = decimals_.units();
    if (scale == 0 && units.fits_slong_p()) return table::Value::MakeInteger(units.get_si());
    scratch = units.get_str();
  }
  const size_t first = scratch.starts_with('-') ? 1 : 0;
  if (const size_t digits = scratch.size() - first; digits <= scale) {
    scratch.insert(first, scale + 1 - digits, '0');
  }
  if (scale > 0) scratch.insert(scratch.size() - scale, 1, '.');
  return table::Value::FromText(table::Value::Kind::kDecimal, scratch);
}

}  // namespace faro::group
