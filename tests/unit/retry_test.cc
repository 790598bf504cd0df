#include "common/base/retry.h"

#include <gtest/gtest.h>

#include "tests/support/errors.h"

namespace faro {
namespace {

using namespace std::chrono_literals;

struct FlakyOperation {
  void operator()() {
    if (++calls <= failures) throw Error(kind, "failure {}", calls);
  }

  int failures;
  ErrorKind kind = ErrorKind::kUnavailable;
  int calls = 0;
};

TEST(RetryWithBackoff, RetriesOnlyUnavailableErrors) {
  FlakyOperation passing{3};
  RetryWithBackoff({1ms, 1ms}, {}, std::ref(passing));
  EXPECT_EQ(passing.calls, 4);
  EXPECT_EQ(test::CatchErrorMessage(
                [] { RetryWithBackoff({1ms, 1ms}, {}, FlakyOperation{3, ErrorKind::kHost}); }),
            "failure 1");
}

TEST(RetryWithBackoff, EndsOnTimeoutPredicateOrStopRequest) {
  const FlakyOperation always_failing{INT32_MAX};
  EXPECT_TRUE(test::CatchErrorMessage([&] {
                RetryWithBackoff({1ms, 1ms, 0ms}, {}, always_failing);
              }).starts_with("failure"));
  const auto never_retry = [](const Error&) { return false; };
  EXPECT_EQ(test::CatchErrorMessage(
                [&] { RetryWithBackoff({.should_retry = never_retry}, {}, always_failing); }),
            "failure 1");
  std::stop_source stop;
  stop.request_stop();
  EXPECT_EQ(
      test::CatchErrorMessage([&] { RetryWithBackoff({}, stop.get_token(), always_failing); }),
      "stopped");
}

}  // namespace
}  // namespace faro
