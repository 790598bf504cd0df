// Shows exactly what the shuffle delivers, with any of the custom hooks.
// Each line is NAME,SCORE,PAYLOAD.

#include <faro/job.h>
#include <sys/resource.h>

#include <set>

using Key = faro::Key<std::string_view, faro::Descending<int64_t>>;
using Job = faro::Job<Key, std::string_view, faro::GroupBy<1>>;

int main(int argc, char** argv) {
  Job job(argc, argv, {.separator = ","});
  const auto records_per_group = job.Param<int>("top", -1, "Records to read of each group");
  const auto offset = job.Param<int>("partition-offset", 0, "Added to the chosen partition");
  const auto total = job.Counter("score_total");
  const auto get_initial = [](const Key& key) { return get<0>(key).empty() ? 0 : get<0>(key)[0]; };

  if (const auto max_bytes =
          job.OptionalParam<rlim_t>("data-limit", "Bytes that a task may allocate")) {
    const rlimit limit{*max_bytes, *max_bytes};
    setrlimit(RLIMIT_DATA, &limit);
  }
  if (job.Param("partition-with", false, "Partition on the name's initial")) {
    job.PartitionWith([&](const Key& key, int parts) { return get_initial(key) % parts + offset; });
  }
  if (job.Param("sort-with", false, "Sort on the name's initial, then on its length")) {
    job.SortWith([&](const Key& a, const Key& b) {
      return std::pair(get_initial(a), get<0>(a).size()) <=>
             std::pair(get_initial(b), get<0>(b).size());
    });
  }
  if (job.Param("group-with", false, "Group on the name's initial")) {
    job.GroupWith([&](const Key& a, const Key& b) { return get_initial(a) == get_initial(b); });
  }

  job.Map([&](std::string_view line, Job::Emitter& out) {
    const auto [name, score, payload] =
        faro::Parse<std::string_view, int64_t, std::string_view>(line, ',');
    total.Add(score);
    out.Emit({name, score}, payload);
  });
  const std::string_view ranges = job.Choice("ranges", {"no", "of-table", "of-distinct-lines"},
                                             "Partition by range, with another map");
  if (ranges != "no") job.PartitionByRange();
  if (ranges == "of-table") {
    job.MapCsv({{"name", "score"}}, [](const faro::TableRow& row, Job::Emitter& out) {
      const auto [name, score] = row.As<std::string_view, int64_t>();
      out.Emit({name, score}, "");
    });
  } else if (ranges == "of-distinct-lines") {
    job.MapSplit([](faro::Lines& lines, Job::Emitter& out) {
      std::set<std::string> distinct;
      for (const std::string_view line : lines) distinct.emplace(line);
      for (const std::string& line : distinct) out.Emit({line, 0}, "");
    });
  }
  job.Reduce([&](Job::Group& group, faro::Output& out) {
    int count = 0;
    for (const auto& [key, payload] : group) {
      out.Row(get<0>(key), get<1>(key), payload);
      if (++count == records_per_group) break;
    }
    out.Row("end of", get<0>(group.key()));
  });
  return job.Run();
}
