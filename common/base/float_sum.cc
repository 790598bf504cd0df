#include "common/base/float_sum.h"

#include <cmath>

namespace faro {
namespace {

struct RoundedSum {
  double rounded;
  double error;  // The exact rounding error of `rounded`.
};

RoundedSum AddWithError(double a, double b) {
  const double rounded = a + b;
  const double b_virtual = rounded - a;
  return {rounded, (a - (rounded - b_virtual)) + (b - b_virtual)};
}

}  // namespace

void FloatSum::Add(double term) {
  size_t retained_count = 0;
  for (const double part : parts_) {
    const RoundedSum sum = AddWithError(term, part);
    if (sum.error != 0) parts_[retained_count++] = sum.error;
    term = sum.rounded;
  }
  parts_.resize(std::isfinite(term) ? retained_count : 0);
  parts_.push_back(term);
}

double FloatSum::value() const {
  if (parts_.empty()) return 0;
  size_t remaining_count = parts_.size() - 1;
  RoundedSum sum{parts_.back(), 0};
  while (remaining_count > 0 && sum.error == 0)
    sum = AddWithError(sum.rounded, parts_[--remaining_count]);

  // If the last rounding was a tie, the sign of the smaller parts breaks it.
  const bool rounds_away =
      remaining_count > 0 && std::signbit(parts_[remaining_count - 1]) == std::signbit(sum.error);
  const RoundedSum neighbour = AddWithError(sum.rounded, 2 * sum.error);
  return rounds_away && neighbour.error == 0 ? neighbour.rounded : sum.rounded;
}

}  // namespace faro
