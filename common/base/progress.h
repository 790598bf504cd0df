#pragma once

#include <atomic>
#include <cstdint>

namespace faro {

// Counts the blocks that this process has read or written. A task whose count does not change
// within the task timeout is considered hung.
inline std::atomic<uint64_t> progress_steps = 0;
// Counts the bytes of input and of runs that this process has read.
inline std::atomic<uint64_t> progress_bytes = 0;

inline void RecordProgress(uint64_t bytes_read = 0) {
  progress_steps.fetch_add(1, std::memory_order_relaxed);
  progress_bytes.fetch_add(bytes_read, std::memory_order_relaxed);
}

}  // namespace faro
