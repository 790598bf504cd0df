#include "common/fs/s3/credentials.h"

#include <spdlog/spdlog.h>

#include <mutex>

#include "common/base/error.h"

namespace faro::s3 {
namespace {

using namespace std::chrono_literals;

constexpr auto kRenewalMargin = 5min;
// A source may keep returning the same credentials until they have nearly expired.
constexpr auto kMinRenewalInterval = 1s;
constexpr auto kRenewalRetryDelay = 10s;

struct Cache {
  std::mutex mutex;  // Locked during a fetch, so that only one thread fetches.
  std::optional<Credentials> credentials;
  std::chrono::system_clock::time_point next_renewal;
};

Cache& cache = *new Cache;  // Threads may outlive main.

}  // namespace

Credentials GetCachedCredentials(const std::stop_token& stop) {
  using Clock = std::chrono::system_clock;
  const std::lock_guard lock(cache.mutex);
  std::optional<Credentials>& cached = cache.credentials;
  if (cached && (!cached->expiry || Clock::now() < cache.next_renewal)) return *cached;
  try {
    cached = FetchCredentials(stop);
    cache.next_renewal = Clock::now() + kMinRenewalInterval;
    if (cached->expiry)
      cache.next_renewal = std::max(cache.next_renewal, *cached->expiry - kRenewalMargin);
  } catch (const Error& error) {
    if (!cached || Clock::now() >= cached->expiry || error.kind() == ErrorKind::kCancelled) throw;
    spdlog::warn("S3's credentials expire soon, and could not be renewed: {}", error.what());
    cache.next_renewal = std::min(Clock::now() + kRenewalRetryDelay, *cached->expiry);
  }
  return *cached;
}

void InvalidateCredentials(const Credentials& rejected) {
  const std::lock_guard lock(cache.mutex);
  if (cache.credentials == rejected) cache.credentials.reset();
}

}  // namespace faro::s3
