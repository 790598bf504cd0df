#include "client/names.h"

#include <fmt/format.h>

#include <span>

#include "common/base/error.h"
#include "common/base/text.h"

namespace faro::client {
namespace {

bool MatchesIdPrefix(const std::string& id, const std::string& kind, const std::string& query) {
  return !query.empty() && (id.starts_with(query) || id.starts_with(kind + "-" + query));
}

std::string GetUniqueMatch(const std::vector<std::string>& ids, const std::string& kind,
                           const std::string& query) {
  constexpr size_t kMaxListedIds = 5;
  if (ids.empty()) throw Error(ErrorKind::kNotFound, "there is no {} {}", kind, QuoteText(query));
  if (ids.size() == 1) return ids.front();
  throw Error(ErrorKind::kBadInput, "{} matches {}: {}{}", QuoteText(query),
              FormatQuantity(ids.size(), kind),
              fmt::join(std::span(ids).first(std::min(ids.size(), kMaxListedIds)), ", "),
              ids.size() > kMaxListedIds ? ", ..." : "");
}

}  // namespace

std::string FindJob(const rpc::CoordinatorClient& coordinator, const std::string& query) {
  try {
    return coordinator.GetStatus(query).id();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kNotFound) throw;
  }
  const pb::JobList list = coordinator.ListJobs();
  std::vector<std::string> ids;
  for (const pb::JobStatus& job : list.jobs()) {
    if (MatchesIdPrefix(job.id(), "job", query)) ids.push_back(job.id());
  }
  return GetUniqueMatch(ids, "job", query);
}

std::string FindWorker(const rpc::CoordinatorClient& coordinator, const std::string& query) {
  const pb::WorkerList list = coordinator.ListWorkers();
  std::vector<std::string> by_location;
  std::vector<std::string> by_id;
  for (const pb::WorkerStatus& worker : list.workers()) {
    if (worker.host() == query || worker.address() == query) by_location.push_back(worker.id());
    if (MatchesIdPrefix(worker.id(), "worker", query)) by_id.push_back(worker.id());
  }
  // A host name such as "db1" takes precedence over an id prefix.
  return GetUniqueMatch(by_location.empty() ? by_id : by_location, "worker", query);
}

}  // namespace faro::client
