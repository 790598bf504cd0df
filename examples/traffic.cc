// Each hour's requests, errors and bytes, from access logs or any table with their columns.

#include <faro/tables.h>

using Totals = std::tuple<int64_t, int64_t, int64_t>;
using Job = faro::TableJob<faro::Key<faro::Time>, Totals>;

Totals Add(const Totals& a, const Totals& b) {
  return {get<0>(a) + get<0>(b), get<1>(a) + get<1>(b), get<2>(a) + get<2>(b)};
}

int main(int argc, char** argv) {
  Job job(argc, argv);
  job.Map({"time:hour", "status", "bytes"}, [](const faro::InputRow& row, Job::Emitter& out) {
    const auto [hour, status, bytes] = row.As<faro::Time, int, std::optional<int64_t>>();
    out.Emit({hour}, {1, status >= 400 ? 1 : 0, bytes.value_or(0)});
  });
  job.Combine(Add);
  job.PartitionByRange();
  job.Reduce<faro::Time, int64_t, int64_t, int64_t>(
      {"hour", "requests", "errors", "bytes"}, [](Job::Group& group, auto& out) {
        Totals totals;
        for (const auto& record : group) totals = Add(totals, record.value);
        const auto [requests, errors, bytes] = totals;
        out.Row(get<0>(group.key()), requests, errors, bytes);
      });
  return job.Run();
}
