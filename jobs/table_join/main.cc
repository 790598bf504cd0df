// `faro join`: joins two tables on their keys, or as of a time. docs/join.md is its manual.

#include "jobs/table_join/map.h"
#include "jobs/table_join/reduce.h"
#include "jobs/table_join/summary.h"

int main(int argc, char** argv) {
  namespace join = faro::table_join;
  faro::RawJob job(argc, argv);
  faro::table::Command command(job);
  const join::Options options(command);
  join::Layout layout;
  command.Describe([&](faro::table::Result& result) { layout = LayOut(options, result); });
  AddMaps(command, options, layout);
  AddReduce(command, options, layout);
  command.Finish([&](const faro::table::Command::Reports& reports) {
    Summarize(job.task(), options, reports.inputs);
  });
  return command.Run();
}
