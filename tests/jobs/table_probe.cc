// A job over tables, for tests/cluster/test_table_api.py. --mode chooses what it does.

#include <cstdio>
#include <stdexcept>

#include "faro/tables.h"

namespace {

using faro::Date;
using faro::InputRow;
using faro::Time;
using std::optional;
using std::string_view;
using NanoTime = std::chrono::sys_time<std::chrono::nanoseconds>;

using Key = faro::Key<optional<string_view>, faro::Descending<Time>>;
using Value = std::tuple<optional<int64_t>, optional<double>, optional<bool>, optional<uint64_t>,
                         optional<NanoTime>, optional<Date>, optional<float>>;
using Job = faro::TableJob<Key, Value, faro::GroupBy<1>>;

Value MakeAmountValue(optional<int64_t> amount) {
  Value value;
  get<0>(value) = amount;
  return value;
}

void MapClick(string_view mode, const InputRow& row, Job::Emitter& out) {
  const Key key(row.Get<optional<string_view>>("user"), row.Get<Time>("ts"));
  if (mode == "required") {
    out.Emit(key, MakeAmountValue(row.Get<int8_t>("amount")));
  } else if (mode == "catches") {
    try {
      out.Emit(key, MakeAmountValue(row.Get<int64_t>(2)));
    } catch (const faro::BadRecord&) {
      out.Emit(key, MakeAmountValue(-1));
    }
  } else if (mode == "emits-first" || mode == "floods") {
    for (int i = 0; i < (mode == "floods" ? 200'000 : 2); ++i) out.Emit(key, MakeAmountValue(100));
    if (row.Get<int64_t>(2) < 0) throw faro::BadRecord("a refund");
  } else if (mode == "throws") {
    throw std::runtime_error("out of luck");
  } else if (mode == "wrong-name") {
    row.Get("page");
  } else if (mode == "wrong-place") {
    row.Get(3);
  } else {
    out.Emit(key, MakeAmountValue(row.Get<optional<int64_t>>(2)));
  }
}

// For each user: the latest time, the number of records, and the sum of the amounts, if any.
void AddTotals(Job& job, string_view mode) {
  job.Map({"user", "ts:time", "amount"},
          [mode](const InputRow& row, Job::Emitter& out) { MapClick(mode, row, out); });
  if (mode == "two-inputs") {
    job.Map("refunds", {"who", "day", "back"}, [](const InputRow& row, Job::Emitter& out) {
      const auto [who, day, back] = row.As<std::string, Date, int>();
      out.Emit({who, day}, MakeAmountValue(-back));
    });
  }
  if (mode == "no-reduce") return;
  job.Reduce<optional<string_view>, Time, int, optional<int64_t>>(
      {"user", "latest", "records", "total"}, [](Job::Group& group, auto& out) {
        Time latest;
        int records = 0;
        optional<int64_t> total;
        for (const auto& [key, value] : group) {
          if (records++ == 0) latest = get<1>(key);
          if (const auto amount = get<0>(value)) total = total.value_or(0) + *amount;
        }
        out.Row(get<0>(group.key()), latest, records, total);
      });
}

// Copies a column of each type to the output.
template <class... T>
void AddCopy(Job& job, std::tuple<T...> /*types*/) {
  job.Map({"int", "double", "bool", "unsigned", "nanos", "date", "float", "text"},
          [](const InputRow& row, Job::Emitter& out) {
            out.Emit({row.Get<optional<string_view>>("text"), Time()}, row.As<T...>());
          });
  job.Reduce<T..., optional<string_view>>(
      {"int", "double", "bool", "unsigned", "nanos", "date", "float", "text"},
      [](Job::Group& group, auto& out) {
        for (const auto& record : group) {
          std::apply([&](const T&... values) { out.Row(values..., get<0>(record.key)); },
                     record.value);
        }
      });
}

}  // namespace

int main(int argc, char** argv) {
  Job job(argc, argv);
  const string_view mode =
      job.Choice("mode",
                 {"totals", "copy", "required", "catches", "emits-first", "floods", "throws",
                  "wrong-name", "wrong-place", "two-inputs", "no-reduce", "run-on"},
                 "What to do");
  if (mode == "copy") {
    AddCopy(job, Value());
  } else {
    AddTotals(job, mode);
  }
  if (mode != "no-reduce") job.PartitionByRange();
  if (mode != "run-on") return job.Run();
  for (const char* text :
       {"user,ts,amount\nal,2024-01-01,1\n", "amount,user,ts\n2,bo,2024-01-02\n"}) {
    std::fputs(job.RunOn(text).output.c_str(), stdout);
  }
  return 0;
}
