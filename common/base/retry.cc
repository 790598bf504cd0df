#include "common/base/retry.h"

#include <algorithm>
#include <random>

#include "common/base/wait.h"

namespace faro {

void RetryWithBackoff(const RetryPolicy& policy, const std::stop_token& stop,
                      const std::function<void()>& call) {
  using Clock = std::chrono::steady_clock;
  std::optional<Clock::time_point> first_failure;
  for (auto backoff = policy.initial_backoff;;
       backoff = std::min(2 * backoff, policy.max_backoff)) {
    try {
      return call();
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kUnavailable || !policy.should_retry(error)) throw;
      if (!first_failure) first_failure = Clock::now();
      if (policy.timeout && Clock::now() - *first_failure > *policy.timeout) throw;
    }
    std::random_device random;
    const std::chrono::milliseconds jitter(random() % backoff.count());
    SleepUnlessStopped(backoff / 2 + jitter, stop);
    ThrowIfStopped(stop);
  }
}

}  // namespace faro
