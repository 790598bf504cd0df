#include "common/base/resource_limits.h"

#include <malloc.h>
#include <sys/resource.h>

#include <csignal>
#include <system_error>
#include <thread>
#include <vector>

#include "common/base/error.h"
#include "common/base/machine.h"
#include "common/base/wait.h"

namespace faro {

void AdaptToResourceLimits() {
  std::signal(SIGXFSZ, SIG_IGN);
  // By default glibc reserves 64 MiB of address space for each of up to eight arenas per core.
  rlimit address_space{};
  getrlimit(RLIMIT_AS, &address_space);
  if (address_space.rlim_cur != RLIM_INFINITY) mallopt(M_ARENA_MAX, 1);
}

void CheckThreadCapacity(uint32_t thread_count) {
  // The number of threads in use is not exposed, so only starting threads shows how many are
  // available. The probe takes milliseconds, so it runs only under a low limit.
  constexpr uint64_t kMaxCheckedLimit = 4096;
  const uint64_t limit = GetThreadLimit();
  if (limit > kMaxCheckedLimit) return;

  std::vector<std::jthread> threads;
  const auto wait_for_stop = [](const std::stop_token& stop) {
    SleepUnlessStopped(std::chrono::hours(1), stop);
  };
  try {
    while (threads.size() < thread_count) threads.emplace_back(wait_for_stop);
  } catch (const std::system_error&) {
    throw Error(ErrorKind::kHost,
                "could start only {} of the {} threads that Faro needs; raise the limit of {} "
                "processes (`ulimit -u`, systemd's TasksMax, or a container's pids limit)",
                threads.size(), thread_count, limit);
  }
}

}  // namespace faro
