#pragma once

#include <cstdint>

namespace faro {

// Makes this process work within RLIMIT_AS, and turns a write past RLIMIT_FSIZE into an error
// rather than a fatal signal. Call it before any thread starts.
void AdaptToResourceLimits();

// Throws kHost if the limit on processes leaves no capacity for `thread_count` more threads.
// Without this check, gRPC would abort or hang when it cannot start one of its own.
void CheckThreadCapacity(uint32_t thread_count);

}  // namespace faro
