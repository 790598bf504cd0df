#include "common/base/parallel_for.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <thread>
#include <vector>

namespace faro {

void ParallelFor(size_t count, size_t max_threads, const std::function<void(size_t)>& work) {
  std::atomic<size_t> next_index = 0;
  std::atomic<bool> has_failed = false;
  std::exception_ptr first_failure;
  const auto run_iterations = [&] {
    try {
      for (size_t index = next_index++; index < count && !has_failed; index = next_index++)
        work(index);
    } catch (...) {
      if (!has_failed.exchange(true)) first_failure = std::current_exception();
    }
  };
  {
    std::vector<std::jthread> helper_threads;
    while (helper_threads.size() + 1 < std::min(count, max_threads))
      helper_threads.emplace_back(run_iterations);
    run_iterations();
  }
  if (first_failure) std::rethrow_exception(first_failure);
}

}  // namespace faro
