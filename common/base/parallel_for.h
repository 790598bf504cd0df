#pragma once

#include <cstddef>
#include <functional>

namespace faro {

// Calls `work` for each index below `count`, on up to `max_threads` threads. After an exception it
// starts no more calls, waits for the running ones, and rethrows the first exception.
void ParallelFor(size_t count, size_t max_threads, const std::function<void(size_t)>& work);

}  // namespace faro
