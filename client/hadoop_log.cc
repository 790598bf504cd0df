#include "client/hadoop_log.h"

#include <absl/time/clock.h>
#include <fmt/core.h>

#include <cstdlib>

#include "client/hadoop_counters.h"

namespace faro::client {
namespace {

std::string FormatLog4jRecord(std::string_view logger, std::string_view message) {
  const absl::Time now = absl::Now();
  return fmt::format("{},{:03} INFO {}: {}",
                     absl::FormatTime("%Y-%m-%d %H:%M:%S", now, absl::LocalTimeZone()),
                     absl::ToUnixMillis(now) % 1000, logger, message);
}

// Hadoop's job ids are decimal. The job's tasks get the same id in $mapreduce_job_id.
std::string ToHadoopJobId(const std::string& id) {
  return fmt::format("job_{}_0001", std::strtoull(id.c_str() + (id.find('-') + 1), nullptr, 16));
}

}  // namespace

std::string FormatHadoopStartLog(const pb::JobStatus& job) {
  const std::string id = ToHadoopJobId(job.id());
  return FormatLog4jRecord("mapreduce.Job", "Running job: " + id) + "\n" +
         FormatLog4jRecord("mapreduce.Job", fmt::format("Job {} is Faro's {}", id, job.id()));
}

std::string FormatHadoopSuccessLog(const pb::JobStatus& job) {
  return FormatLog4jRecord("mapreduce.Job", FormatHadoopCounters(job)) + "\n" +
         FormatLog4jRecord("streaming.StreamJob", "Output directory: " + job.output());
}

}  // namespace faro::client
