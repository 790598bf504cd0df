// `faro sort`: sorts tables by named, typed keys. docs/sort.md is its manual.

#include "jobs/sort/check.h"
#include "jobs/sort/write.h"

int main(int argc, char** argv) {
  faro::RawJob job(argc, argv);
  faro::table::Command command(job);
  const faro::sort::Options options(command);
  if (options.check) {
    AddCheck(command, options);
  } else {
    AddSort(command, options);
  }
  return command.Run();
}
