// teravalidate: fails unless the input's records are in order, within and between its files. Prints
// their number and their checksum, which is also a counter of teragen.

#include <faro/raw_job.h>

#include "jobs/terasort/record.h"

int main(int argc, char** argv) {
  faro::RawJob job(argc, argv, {.form = faro::JobOptions::Form::kNothing, .example = "sorted"});
  const auto checksum = job.Counter("checksum");

  // Each task checks its split, and reports its last key, its first key, and the first key's
  // location.
  job.MapFixed("", kRecordSize, [&](faro::FixedRecords& records, faro::RawEmitter& /*out*/) {
    std::string first;
    std::string last;
    for (const std::string_view record : records) {
      const std::string_view key = record.substr(0, kKeySize);
      if (key < last) throw faro::BadRecord("it is out of order");
      if (first.empty())
        first.append(key)
            .append(records.file())
            .append(": record " + std::to_string(records.number()));
      last = key;
      checksum.Add(ComputeChecksum(record));
    }
    if (!last.empty()) job.task().Report(last + first);
  });

  job.Finish([&](std::span<const std::string> reports) {
    for (size_t i = 1; i < reports.size(); ++i) {
      if (reports[i].substr(kKeySize, kKeySize) < reports[i - 1].substr(0, kKeySize)) {
        throw faro::BadInput(reports[i].substr(2 * kKeySize) + ": it is out of order");
      }
    }
    faro::Task& task = job.task();
    task.part().Row("records", task.Total("map_input_records"));
    task.part().Row("checksum", task.Total("checksum"));
  });
  return job.Run();
}
