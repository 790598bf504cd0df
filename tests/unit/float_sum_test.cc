#include "common/base/float_sum.h"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>

#include "tests/support/random.h"

namespace faro {
namespace {

double ComputeFloatSum(const std::vector<double>& terms) {
  FloatSum sum;
  for (const double term : terms) sum.Add(term);
  return sum.value();
}

TEST(FloatSum, EqualsTheRoundedSumOfIntegers) {
  test::Random random(18);
  for (int iteration = 0; iteration < 20'000; ++iteration) {
    // Terms with few significant bits at many different shifts make rounding ties common.
    __int128_t exact = 0;
    FloatSum sum;
    for (uint64_t terms = random.GenerateInRange(1, 8); terms > 0; --terms) {
      const __int128_t size = static_cast<__int128_t>(random.GenerateBelow(8))
                              << random.GenerateBelow(120);
      const __int128_t term = random.SampleOneIn(2) ? size : -size;
      exact += term;
      sum.Add(static_cast<double>(term));
    }
    ASSERT_EQ(sum.value(), static_cast<double>(exact)) << "iteration " << iteration;
    ASSERT_EQ(ComputeFloatSum(sum.parts()), sum.value());
  }
}

TEST(FloatSum, PropagatesNonFiniteValues) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  EXPECT_EQ(ComputeFloatSum({}), 0);
  EXPECT_EQ(ComputeFloatSum({1e100, 1, kInfinity, -3}), kInfinity);
  EXPECT_EQ(ComputeFloatSum({-1.5e308, -1.5e308}), -kInfinity);
  EXPECT_TRUE(std::isnan(ComputeFloatSum({kInfinity, 1, -kInfinity, 2})));
}

}  // namespace
}  // namespace faro
