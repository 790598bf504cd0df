// terasort: sorts records by key, into parts whose concatenation is totally ordered.

#include <faro/job.h>

#include "jobs/terasort/record.h"

using Bytes = std::array<char, kKeySize>;
using Job = faro::Job<faro::Key<Bytes>, std::string_view>;

int main(int argc, char** argv) {
  Job job(argc, argv, {.example = "records --output sorted"});
  job.PartitionByRange();
  job.MapRecords(kRecordSize, [](std::string_view record, Job::Emitter& out) {
    Bytes key;
    record.copy(key.data(), kKeySize);
    out.Emit({key}, record.substr(kKeySize));
  });
  job.Reduce([](Job::Group& group, faro::Output& out) {
    for (const auto& [key, payload] : group) out.Write({get<0>(key).data(), kKeySize}, payload);
  });
  return job.Run();
}
