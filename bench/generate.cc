// Prints a benchmark's input, the same on every machine: generate KIND COUNT [SHAPE]

#include <fmt/chrono.h>
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <map>
#include <random>
#include <string>
#include <vector>

namespace {

struct GeneratorConfig {
  int64_t count;
  std::string shape;  // "", "hot", "one-group", "sorted", "prefix" or "quoted".
  std::mt19937_64 rng{1};

  int64_t GenerateBelow(int64_t limit) { return static_cast<int64_t>(rng() % limit); }
  // Returns whether the next record gets the hot key.
  bool IsHot() { return shape == "one-group" || (shape == "hot" && GenerateBelow(2) == 0); }
};

void GeneratePairs(GeneratorConfig& config) {
  constexpr int64_t kDistinctFirstValues = 2'000'001;
  const int64_t per_first = (config.count + kDistinctFirstValues - 1) / kDistinctFirstValues;
  const int64_t step = (int64_t{1} << 32) / per_first;
  for (int64_t i = 0; i < config.count; ++i) {
    const bool sorted = config.shape == "sorted";
    const int64_t first = sorted           ? i / per_first
                          : config.IsHot() ? 1'777'777
                                           : config.GenerateBelow(kDistinctFirstValues);
    const int64_t second = sorted ? i % per_first * step + config.GenerateBelow(step)
                                  : config.GenerateBelow(int64_t{1} << 32);
    // With a prefix, the first numbers differ only in their last byte.
    fmt::print("{} {}\n",
               config.shape == "prefix" ? 999'936 + first % 256 : first - kDistinctFirstValues / 2,
               second + INT32_MIN);
  }
}

constexpr int64_t kUsers = 500'000;
constexpr int64_t kSecondsPerYear = int64_t{365} * 86'400;

std::tm ToCalendarTime(int64_t second) { return fmt::gmtime(1'704'067'200 + second); }

// Permutes the users, so that each occurs once per kUsers rows: the factor is coprime with kUsers.
int64_t ComputeUserId(int64_t row) { return row * 309'017 % kUsers; }

void GenerateClicks(GeneratorConfig& config) {
  const int64_t per_user = (config.count + kUsers - 1) / kUsers;
  const char* const prefix = config.shape == "prefix" ? "organisation/emea/accounts/" : "";
  const char* const quote = config.shape == "quoted" ? "\"" : "";
  fmt::print("{0}user_id{0},{0}ts{0},{0}url{0},{0}amount{0}\n", quote);
  for (int64_t i = 0; i < config.count; ++i) {
    const bool sorted = config.shape == "sorted";
    const int64_t user = sorted           ? i / per_user
                         : config.IsHot() ? 377'777
                                          : config.GenerateBelow(kUsers);
    const int64_t second = sorted ? i % per_user * (kSecondsPerYear / per_user)
                                  : config.GenerateBelow(kSecondsPerYear);
    const int64_t page = config.GenerateBelow(1'000'000'000'000);
    const int64_t cents = config.GenerateBelow(100'000);
    fmt::print(
        "{0}{1}u{2:07}{0},{0}{3:%FT%T}{0},{0}https://shop.example/p/{4:012}{0},{0}{5}.{6:02}{0}\n",
        quote, prefix, user, ToCalendarTime(second), page, cents / 100, cents % 100);
  }
}

void GenerateUsers(GeneratorConfig& config) {
  fmt::print("user_id,name,region\n");
  for (int64_t i = 0; i < config.count; ++i) {
    const int64_t name = config.GenerateBelow(1'000'000'000);
    fmt::print("u{:07},name-{:09},r{:02}\n", ComputeUserId(i), name, config.GenerateBelow(100));
  }
}

// Each of a user's prices is in a separate interval of the year, so their timestamps are distinct.
void GeneratePrices(GeneratorConfig& config) {
  const int64_t period = kSecondsPerYear / ((config.count + kUsers - 1) / kUsers);
  fmt::print("user_id,ts,price\n");
  for (int64_t i = 0; i < config.count; ++i) {
    const int64_t second = i / kUsers * period + config.GenerateBelow(period);
    const int64_t cents = config.GenerateBelow(100'000);
    fmt::print("u{:07},{:%FT%T},{}.{:02}\n", ComputeUserId(i), ToCalendarTime(second), cents / 100,
               cents % 100);
  }
}

// Lines of ten words, from a million whose frequencies follow Zipf's law.
void GenerateWords(GeneratorConfig& config) {
  std::vector<std::string> words(1'000'000);
  for (size_t rank = 0; rank < words.size(); ++rank) {
    words[rank].resize(2 + std::bit_width(rank) / 4 + config.GenerateBelow(4));
    for (char& letter : words[rank]) letter = static_cast<char>('a' + config.GenerateBelow(26));
  }
  for (int64_t i = 1; i <= config.count; ++i) {
    const double fraction = static_cast<double>(config.GenerateBelow(1 << 30)) / (1 << 30);
    const auto rank = static_cast<size_t>(std::pow(words.size(), fraction)) - 1;
    fmt::print("{}{}", words[rank], i % 10 == 0 ? '\n' : ' ');
  }
}

// Ten edges for each node. A few nodes are the targets of many, as on the web.
void GenerateEdges(GeneratorConfig& config) {
  const int64_t nodes = (config.count + 9) / 10;
  for (int64_t i = 0; i < config.count; ++i) {
    const int64_t from = config.GenerateBelow(nodes);
    const double fraction = static_cast<double>(config.GenerateBelow(1 << 30)) / (1 << 30);
    fmt::print("{} {}\n", from,
               static_cast<int64_t>(std::pow(fraction, 3) * static_cast<double>(nodes)));
  }
}

// The Sort Benchmark's printable form, which tools that read lines can sort too.
void GenerateTerasort(GeneratorConfig& config) {
  std::string key(10, ' ');
  for (int64_t i = 0; i < config.count; ++i) {
    for (char& c : key) c = static_cast<char>(' ' + config.GenerateBelow(95));
    fmt::print("{}  {:032X}  {}\n", key, i,
               std::string(53, static_cast<char>('A' + config.GenerateBelow(26))));
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)(GeneratorConfig&)> kinds = {
      {"pairs", GeneratePairs},   {"clicks", GenerateClicks}, {"users", GenerateUsers},
      {"prices", GeneratePrices}, {"words", GenerateWords},   {"terasort", GenerateTerasort},
      {"edges", GenerateEdges}};
  if (argc < 3 || !kinds.contains(argv[1])) {
    fmt::print(stderr, "Usage: generate KIND COUNT [SHAPE]\n");
    return 2;
  }
  GeneratorConfig config{std::stoll(argv[2]), argc > 3 ? argv[3] : ""};
  kinds.at(argv[1])(config);
  return std::fflush(stdout) == 0 ? 0 : 1;
}
