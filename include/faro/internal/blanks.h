#pragma once

#include <bit>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace faro::internal {

inline bool IsBlank(char c) { return c == ' ' || c == '\t' || c == '\f'; }

// Returns the first blank in [at, end), or `end`. May read any byte in [begin, end).
[[gnu::always_inline]] inline const char* FindBlank([[maybe_unused]] const char* begin,
                                                    const char* at, const char* end) {
#ifdef __SSE2__
  // Words vary in length, and a loop over their letters would mispredict its end each time.
  if (end - begin >= 16) {
    const char* const from = at < end - 16 ? at : end - 16;
    const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(from));
    const auto match_byte = [&](char blank) { return _mm_cmpeq_epi8(bytes, _mm_set1_epi8(blank)); };
    const unsigned blanks =
        _mm_movemask_epi8(match_byte(' ') | match_byte('\t') | match_byte('\f'));
    at += std::countr_zero((blanks | 1U << 16) >> (at - from));
  }
#endif
  while (at != end && !IsBlank(*at)) ++at;
  return at;
}

}  // namespace faro::internal
