// Produces range metadata of a specified size for each file range, and prints the sizes that its
// map tasks receive.

#include <faro/raw_job.h>

int main(int argc, char** argv) {
  faro::RawJob job(argc, argv);
  const auto size = job.RequiredParam<size_t>("finding", "Bytes for each piece");
  job.Prescan([size](const faro::FileRange& /*file range*/) { return std::string(size, 'x'); },
              [](std::span<std::string> /*range metadata*/) { return ""; });
  job.MapFileRanges("", [&job](faro::FileRanges& file_ranges, faro::RawEmitter& /*out*/) {
    for (const faro::FileRange& file_range : file_ranges)
      job.task().part().Row(file_range.range_metadata.size());
  });
  return job.Run();
}
