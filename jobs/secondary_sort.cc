// The classic secondary sort. Each line contains two integers. The output has a group for each
// first number, and in it the second numbers in order.
//
// Both numbers are in the key: the shuffle sorts on the whole key, while partitioning and grouping
// use only its first field. The reducer never sorts anything.

#include <faro/job.h>

#include <cstdlib>

namespace {

using Pair = faro::Key<int32_t, int32_t>;
using Job = faro::Job<Pair, faro::NoValue, faro::GroupBy<1>>;

void MapLine(std::string_view line, Job::Emitter& out) {
  if (const auto pair = faro::TryParse<int32_t, int32_t>(line)) return out.Emit(*pair);

  // A row exported from a spreadsheet may be empty, or end in empty fields.
  if (line.find_first_not_of(" \t\f,;|\"") == std::string_view::npos) return;
  line = line.substr(0, line.find_last_not_of(" \t\f,;|") + 1);
  const size_t delimiter_index = line.find_first_of(",;|");
  if (delimiter_index != std::string_view::npos &&
      faro::TryParse<int64_t>(line.substr(0, delimiter_index))) {
    return out.Emit(faro::Parse<int32_t, int32_t>(line, line[delimiter_index]));
  }

  // As in Hadoop's example, a missing second number is 0 and anything after it is ignored.
  faro::Fields in(line);
  out.Emit({in.Next<int32_t>(), in.NextOr<int32_t>(0)});
}

void ReduceGroup(Job::Group& group, faro::Output& out) {
  out.Write("------------------------------------------------\n");
  for (const auto& record : group) {
    const auto [first, second] = record.key;
    out.Row(first, second);
  }
}

}  // namespace

int main(int argc, char** argv) {
  Job job(argc, argv, {.example = "pairs.txt --output sorted"});
  const auto partitioner =
      job.Choice("partitioner", {"mod", "hash", "range"}, "How first numbers go to parts");
  if (partitioner == "range" || !job.reducers()) {
    job.PartitionByRange();
  } else if (partitioner == "mod") {
    job.PartitionWith([](const Pair& key, int parts) { return std::abs(get<0>(key) % parts); });
  } else {
    job.PartitionWith([](const Pair& key, int parts) { return (get<0>(key) & INT32_MAX) % parts; });
  }
  job.Map(MapLine);
  job.Reduce(ReduceGroup);
  return job.Run();
}
