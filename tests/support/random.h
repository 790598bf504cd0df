#pragma once

#include <cstdint>
#include <iterator>
#include <random>
#include <string>
#include <string_view>

namespace faro::test {

// A random generator that produces the same values for a seed with every standard library.
class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  uint64_t GenerateBits() { return engine_(); }
  uint64_t GenerateBelow(uint64_t limit) { return engine_() % limit; }
  uint64_t GenerateInRange(uint64_t min_value, uint64_t max_value) {
    return min_value + GenerateBelow(max_value - min_value + 1);
  }
  bool SampleOneIn(uint64_t count) { return GenerateBelow(count) == 0; }

  template <class Range>
  auto Pick(const Range& range) {
    return *std::next(std::begin(range), GenerateBelow(std::size(range)));
  }
  template <class T>
  T Pick(std::initializer_list<T> values) {
    return values.begin()[GenerateBelow(values.size())];
  }

  std::string GenerateText(std::string_view alphabet, size_t max_length) {
    std::string text(GenerateBelow(max_length + 1), '\0');
    for (char& c : text) c = Pick(alphabet);
    return text;
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace faro::test
