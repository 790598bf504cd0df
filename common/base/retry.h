#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <stop_token>

#include "common/base/error.h"

namespace faro {

struct RetryPolicy {
  // The backoff doubles from `initial_backoff` to `max_backoff`. Jitter desynchronizes the callers.
  std::chrono::milliseconds initial_backoff{50};
  std::chrono::milliseconds max_backoff{250};
  // Measured from the first failure. If unset, the retries never stop.
  std::optional<std::chrono::milliseconds> timeout;
  // Called with each kUnavailable error. Returns whether to retry.
  std::function<bool(const Error&)> should_retry = [](const Error&) { return true; };
};

// Retries `call` while it throws kUnavailable and `policy` allows, then rethrows that error. Throws
// kCancelled once `stop` is requested.
void RetryWithBackoff(const RetryPolicy& policy, const std::stop_token& stop,
                      const std::function<void()>& call);

}  // namespace faro
