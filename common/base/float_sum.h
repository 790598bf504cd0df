#pragma once

#include <vector>

namespace faro {

// Adds doubles exactly with Shewchuk's expansions, so that the order of the terms does not matter.
// If an intermediate sum overflows, the sum stays infinite.
class FloatSum {
 public:
  void Add(double term);

  // The double that is nearest to the sum.
  double value() const;
  // The partial sums, which add up to the exact sum, from the smallest to the largest.
  const std::vector<double>& parts() const { return parts_; }

 private:
  std::vector<double> parts_;  // The parts' bits do not overlap, and only the last part can be 0.
};

}  // namespace faro
