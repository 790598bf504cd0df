// `faro group`: a row of totals for each group or session. docs/group.md is its manual.

#include "jobs/group/tasks.h"

int main(int argc, char** argv) {
  faro::RawJob job(argc, argv);
  faro::table::Command command(job);
  const faro::group::Options options(command, {argv + 1, argv + argc});
  AddGroup(command, options);
  return command.Run();
}
