// One round of page-rank as a job of its own, for a shell loop. It reads and writes lines of
// NODE RANK TARGET...; with --start it makes the first of those from lines of FROM TO.

#include <faro/job.h>

#include <algorithm>
#include <string>

namespace {

// A node gets its own line's targets and its shares of other nodes' ranks.
struct Message {
  double share = 0;
  std::string targets;
};

using Job = faro::Job<faro::Key<std::string_view>, Message>;

void MapEdge(std::string_view line, Job::Emitter& out) {
  const auto [from, to] = faro::Parse<std::string_view, std::string_view>(line);
  out.Emit({from}, {.targets = " " + std::string(to)});
}

void DistributeRank(std::string_view line, Job::Emitter& out) {
  const size_t name_end = line.find('\t');
  const size_t rank_end = line.find('\t', name_end + 1);
  const auto [node, rank] = faro::Parse<std::string_view, double>(line.substr(0, rank_end));
  const std::string_view targets = line.substr(rank_end + 1);
  out.Emit({node}, {.targets = std::string(targets)});
  const auto share = rank / static_cast<double>(std::ranges::count(targets, ' '));
  for (const std::string_view target : faro::Fields(targets)) out.Emit({target}, {.share = share});
}

}  // namespace

int main(int argc, char** argv) {
  Job job(argc, argv);
  const bool is_start = job.Param("start", false, "The input is edges");
  const bool is_last = job.Param("last", false, "Write only NODE and RANK");
  job.Map(is_start ? MapEdge : DistributeRank);
  if (!is_start) {
    job.Combine([](Message sum, const Message& addend) {
      sum.share += addend.share;
      sum.targets += addend.targets;
      return sum;
    });
  }
  job.Reduce([=](Job::Group& group, faro::Output& out) {
    Message total;
    for (const auto& [node, message] : group) {
      total.share += message.share;
      total.targets += message.targets;
    }
    const double rank = is_start ? 1 : 0.15 + 0.85 * total.share;
    if (is_last) return out.Row(get<0>(group.key()), rank);
    out.Row(get<0>(group.key()), rank, total.targets);
  });
  return job.Run();
}
