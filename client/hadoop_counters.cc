#include "client/hadoop_counters.h"

#include <fmt/core.h>

#include <map>

namespace faro::client {

std::string FormatHadoopCounters(const pb::JobStatus& job) {
  std::string text;
  int count = 0;
  auto add_counter = [&, last = std::string()](const std::string& group, std::string_view name,
                                               auto value) mutable {
    if (count++ == 0 || group != last) text += "\n\t" + (last = group);
    text += fmt::format("\n\t\t{}={}", name, value);
  };
  std::map<std::string, int64_t> counters;
  for (const pb::Counter& counter : job.counters()) counters[counter.name()] = counter.value();
  const bool has_shuffle = job.reduces().total() > 0;

  for (const pb::StageStatus& stage : job.stages()) {
    add_counter("Job Counters", fmt::format("Launched {} tasks", stage.name()), stage.attempts());
    if (stage.failed_attempts() > 0)
      add_counter("Job Counters", fmt::format("Failed {} tasks", stage.name()),
                  stage.failed_attempts());
  }
  const auto add_framework_counter = [&](std::string_view name, const std::string& faro_name) {
    add_counter("Map-Reduce Framework", name, counters[faro_name]);
  };
  add_framework_counter("Map input records", "map_input_records");
  add_framework_counter("Map output records",
                        has_shuffle ? "map_output_records" : "output_records");
  if (has_shuffle) {
    add_framework_counter("Map output bytes", "map_output_text_bytes");
    add_framework_counter("Map output materialized bytes", "map_output_bytes");
    add_framework_counter("Combine input records", "combine_input_records");
    add_framework_counter("Combine output records", "combine_output_records");
    add_framework_counter("Reduce input groups", "reduce_input_groups");
    add_framework_counter("Reduce shuffle bytes", "map_output_bytes");
    add_framework_counter("Reduce input records", "reduce_input_records");
    add_framework_counter("Reduce output records", "output_records");
    add_framework_counter("Spilled Records", "map_output_records");
  }
  // A script's own counters are named GROUP,NAME.
  for (const auto& [name, value] : counters) {
    if (const size_t comma = name.find(','); comma != std::string::npos)
      add_counter(name.substr(0, comma), name.substr(comma + 1), value);
  }
  add_counter("File Input Format Counters", "Bytes Read", job.input_bytes());
  add_counter("File Output Format Counters", "Bytes Written", job.output_bytes());
  return fmt::format("Counters: {}{}", count, text);
}

}  // namespace faro::client
