#include "client/inspect.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "client/console.h"
#include "client/names.h"
#include "client/status_text.h"
#include "common/base/error.h"
#include "common/status/json.h"
#include "common/status/status_format.h"

namespace faro::client {
namespace {

void PrintResponse(const auto& response, bool json) {
  WriteStdout(json ? ToJson(response) : ToText(response));
}

bool MatchesFilter(const pb::JobStatus& job, const JobFilter& filter) {
  const bool has_name =
      absl::AsciiStrToLower(job.name()).contains(absl::AsciiStrToLower(filter.name));
  return has_name && (filter.user.empty() || job.user() == filter.user) &&
         (filter.states.empty() || std::ranges::contains(filter.states, GetEnumName(job.state())));
}

}  // namespace

void RunStatusCommand(const ConnectionOptions& connection, const std::string& job, bool json,
                      bool with_tasks) {
  const rpc::CoordinatorClient coordinator = ConnectToCoordinator(connection);
  const std::string id = FindJob(coordinator, job);
  if (!with_tasks) return PrintResponse(coordinator.GetStatus(id), json);
  // The status is fetched last, since the attempts' durations are measured up to its timestamp.
  const pb::JobDetail attempts = coordinator.ListAttempts(id);
  const pb::JobStatus status = coordinator.GetStatus(id);
  WriteStdout(json ? ToJson(status, attempts)
                   : ToText(status) + "\n" + FormatTaskTable(status, attempts));
}

void RunJobsCommand(const ConnectionOptions& connection, const JobFilter& filter, bool json) {
  const pb::JobList all_jobs = ConnectToCoordinator(connection).ListJobs();
  pb::JobList matching_jobs;
  for (const pb::JobStatus& job : all_jobs.jobs()) {
    if (MatchesFilter(job, filter)) *matching_jobs.add_jobs() = job;
  }
  PrintResponse(matching_jobs, json);
}

void RunWorkersCommand(const ConnectionOptions& connection, bool include_removed, bool json) {
  pb::WorkerList list = ConnectToCoordinator(connection).ListWorkers();
  if (!include_removed) list.clear_removed();
  PrintResponse(list, json);
}

void RunCancelCommand(const ConnectionOptions& connection, const std::string& job) {
  const rpc::CoordinatorClient coordinator = ConnectToCoordinator(connection);
  const std::string id = FindJob(coordinator, job);
  const pb::JobStatus status = coordinator.Cancel(id);
  if (status.state() != pb::JobStatus::CANCELLED) {
    throw Error(ErrorKind::kBadInput, "{} has already {}", id, GetEnumName(status.state()));
  }
}

}  // namespace faro::client
