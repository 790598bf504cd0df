// Joins a loop's result with a second input, so that every kind of edge between steps is used.
//
// Both inputs have lines KEY NUMBER. Each round, the numbers of `left` move on to the next key,
// modulo 97, and grow by 1. The output has each key's sum on each side, and the last round's total.

#include <faro/steps.h>

#include <csignal>

using Numbers = faro::Records<faro::Key<int64_t>, int64_t>;

namespace {

void ReadNumber(std::string_view line, Numbers::Emitter& out) {
  const auto [key, number] = faro::Parse<int64_t, int64_t>(line);
  out.Emit({key}, number);
}

int64_t SumValues(Numbers::Group& group) {
  int64_t sum = 0;
  for (const auto& record : group) sum += record.value;
  return sum;
}

[[gnu::noinline]] void CrashInRound(uint32_t round, uint32_t crash_round) {
  if (round == crash_round && std::raise(SIGSEGV) == 0) throw faro::BadInput("it survived a crash");
}

}  // namespace

int main(int argc, char** argv) {
  faro::Steps job(argc, argv);
  const faro::Total total = job.Total("total");
  const auto limit = job.Param("limit", 1e18, "Stop once the total reaches this");
  const auto crash_round = job.Param<uint32_t>("crash-round", 0, "Crash in this round");
  const faro::Loop loop{.rounds = job.Param<uint32_t>("rounds", 12, "At most"),
                        .until = [=] { return total.value() >= limit; },
                        .checkpoint_every = job.Param<uint32_t>("every", 3, "For checkpoints"),
                        .accept_round_limit = true};

  const auto left = job.Map<Numbers>("left", "left", ReadNumber);
  const auto right = job.Map<Numbers>("right", "right", ReadNumber);
  const auto moved = job.Repeat(left, loop, [&](const Numbers& before) {
    return job.From(before).Reduce<Numbers>("move", [&](auto& group, auto& out) {
      CrashInRound(job.task().info().round, crash_round);
      for (const auto& [key, number] : group) {
        total.Add(static_cast<double>(number + 1));
        out.Emit({(get<0>(key) + 1) % 97}, number + 1);
      }
    });
  });
  job.From(moved, right).Write("write", [&](auto& a, auto& b, faro::Output& out) {
    out.Row(get<0>(a.key()), SumValues(a), SumValues(b), total.value());
  });
  return job.Run();
}
