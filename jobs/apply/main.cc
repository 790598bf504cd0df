// `faro apply`: runs a Python function, or a command, over each ordered group. docs/apply.md is its
// manual.
//
// Maps shuffle each row in the form that the user's code will get. The "apply" stage runs that code
// on a range of groups. Only when all have run are the result's columns and types known, so a last
// stage writes the rows.

#include "jobs/apply/map.h"
#include "jobs/apply/python_groups.h"
#include "jobs/apply/python_process.h"
#include "jobs/apply/shell_command.h"
#include "jobs/apply/summary.h"
#include "jobs/apply/working_directory.h"
#include "jobs/apply/write.h"

namespace faro::apply {
namespace {

std::string Apply(table::Command& command, const Options& options, const Layout& layout,
                  RawGroups& records, RawEmitter& out) {
  Partition partition(command.job(), layout, records);
  Results results(command, options, out);
  Report report;
  const NewFileCheck new_files(WorkingDirectory(command.job().task(), options));
  if (options.function) {
    report = RunFunction(command.job(), options, layout, partition, results);
  } else {
    RunShellCommand(command, options, layout, partition, results);
  }
  new_files.ThrowIfAnyCreated();
  partition.Finish();
  report.columns = results.Finish();
  return report.Encode();
}

int Main(int argc, char** argv) {
  RawJob job(argc, argv);
  table::Command command(job);
  const Options options(command);
  Layout layout;
  if (options.function) command.CheckOnWorker([&] { CheckFunction(job.task(), options); });
  command.Describe([&](table::Result& result) { layout = LayOut(options, result); });
  AddMap(command, options, layout);
  command.SetTransform(
      {.name = "apply",
       .run = [&](RawGroups& records,
                  RawEmitter& out) { return Apply(command, options, layout, records, out); },
       .describe =
           [&](std::span<const std::string> reports, table::Result& result) {
             return DescribeResult(options, layout, reports, result);
           }});
  command.Reduce([&](RawGroups& chunks, table::ResultWriter& writer) {
    WriteResult(command, command.transform_report(), chunks, writer);
  });
  command.Finish([&](const table::Command::Reports& reports) {
    Summarize(job.task(), options, layout, command.result(), reports);
  });
  return command.Run();
}

}  // namespace
}  // namespace faro::apply

int main(int argc, char** argv) { return faro::apply::Main(argc, argv); }
