// Sorts pairs of numbers like secondary-sort, and injects the faults that its options specify.

#include <faro/job.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

namespace {

using Key = faro::Key<int32_t, int32_t>;
using Job = faro::Job<Key, faro::NoValue, faro::GroupBy<1>>;

[[noreturn]] void BlockForever() {
  for (;;) pause();
}

void InjectFault(std::string_view fault) {
  if (fault == "throw") throw std::runtime_error("thrown on purpose");
  if (fault == "abort") {
    for (int line = 0; line < 10'000; ++line) std::fprintf(stderr, "line %d of the log\n", line);
    std::abort();
  }
  if (fault.starts_with("say ") || fault.starts_with("cry ")) {
    std::fprintf(stderr, "%s\n", &fault[4]);
    if (fault.starts_with("cry ")) _exit(3);
  }
  while (fault == "wait-for-out" && access("out", F_OK) != 0) usleep(1000);
  if (fault == "exit") _exit(0);
  if (fault == "hang") BlockForever();
  if (fault == "hog") {
    const rlimit limit{1 << 30, 1 << 30};
    setrlimit(RLIMIT_AS, &limit);
    for (std::vector<std::vector<char>> allocations;;) allocations.emplace_back().reserve(1 << 28);
  }
  if (fault == "stubborn" || fault == "orphan") {
    // The child keeps stdout open, and ignores SIGTERM.
    std::signal(SIGTERM, SIG_IGN);
    if (fork() == 0) execlp("sleep", "sleep", "1000", nullptr);
    if (fault == "stubborn") BlockForever();
  }
}

}  // namespace

int main(int argc, char** argv) {
  Job job(argc, argv, {.default_reducers = 1});
  const auto in_map = job.Param<std::string>("in-map", "", "What to do in each map task");
  const auto in_reduce = job.Param<std::string>("in-reduce", "", "And in each reduce task");
  const auto once = job.Param<std::string>("once", "", "Only misbehave on creating this file");
  const bool random_keys = job.Param("random-keys", false, "Replace the first number at random");
  const bool ignores_exceptions =
      job.Param("swallow", false, "Catch and ignore every exception in a map");
  const auto hot_key =
      job.OptionalParam<int32_t>("hang-in-group", "The first number of that group");
  const auto name = job.Param<std::string>("name", "", "An option that faro got only later");
  if (job.Param("clash", false, "Declare an option that is faro's own"))
    job.Param("memory", 0, "Of the job");
  const auto maybe_inject_fault = [&](const std::string& fault) {
    if (fault == "late-option") job.Param("late", 0, "Too late");
    if (fault == "late-file") job.SideFile("in");
    if (fault.empty()) return;
    if (once.empty() || open(once.c_str(), O_CREAT | O_EXCL, 0600) >= 0) InjectFault(fault);
  };

  job.PartitionWith([](const Key& key, int parts) { return std::abs(get<0>(key) % parts); });
  job.MapSplit([&](faro::Lines& lines, Job::Emitter& out) {
    std::minstd_rand random(std::random_device{}());
    try {
      for (const std::string_view line : lines) {
        const auto [first, second] = faro::Parse<int32_t, int32_t>(line);
        out.Emit({random_keys ? static_cast<int32_t>(random() % 100) : first, second});
      }
    } catch (...) {
      if (!ignores_exceptions) throw;
    }
    if (!name.empty()) InjectFault("say my name is " + name);
    maybe_inject_fault(in_map);
  });
  job.ReducePartition([&](Job::Groups& groups, faro::Output& out) {
    for (Job::Group& group : groups) {
      if (get<0>(group.key()) == hot_key) BlockForever();
      out.Row(std::string(48, '-'));
      for (const auto& record : group) out.Row(get<0>(record.key), get<1>(record.key));
    }
    maybe_inject_fault(in_reduce);
  });
  return job.Run();
}
