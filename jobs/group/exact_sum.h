#pragma once

#include <cstdint>
#include <string>

#include "faro/codec.h"
#include "jobs/group/scaled.h"
#include "table/keys/number.h"
#include "table/value.h"

namespace faro::group {

// A sum of decimal numbers and doubles that rounds nothing, and so is the same in any order.
class ExactSum {
 public:
  // Of a term: its digits, and the size of its exponent.
  static constexpr int64_t kMaxDigits = 1000;
  static bool CanAdd(const table::Number& term);

  ExactSum() = default;
  explicit ExactSum(int64_t term);
  explicit ExactSum(double term);
  explicit ExactSum(const table::Number& term);

  void Add(const ExactSum& other);

  void Pack(Encoder& out) const;
  static ExactSum Unpack(const char*& at);

  // Null without terms. With a double among them it is the nearest double, and throws BadRecord if
  // there is none. Otherwise it has the longest fraction of its terms, and its text is in
  // `scratch`.
  table::Value Total(std::string& scratch) const;
  // The nearest double to the sum divided by `count`. It throws likewise.
  table::Value Mean(uint64_t count) const;

 private:
  // What kinds of terms it has had.
  enum Terms : uint8_t {
    kDecimals = 1,
    kDoubles = 2,
    kInfinity = 4,
    kMinusInfinity = 8,
    kNan = 16
  };

  table::Value DecimalTotal(std::string& scratch) const;
  double Quotient(uint64_t divisor) const;

  uint8_t terms_ = 0;
  Scaled decimals_{10};
  Scaled doubles_{2};
};

}  // namespace faro::group
