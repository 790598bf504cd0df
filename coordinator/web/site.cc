#include "coordinator/web/site.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/status/json.h"
#include "coordinator/web/metrics.h"

namespace faro::coordinator {
namespace {

const std::map<std::string_view, const char*> kPageFiles = {
#include "status_page.inc"
};

const char* GetContentType(std::string_view file) {
  if (file.ends_with(".js")) return "text/javascript";
  if (file.ends_with(".css")) return "text/css";
  return "text/html";
}

HttpReply MakeJsonReply(std::string body) { return {std::move(body), "application/json"}; }

HttpReply HandleLogsRequest(Cluster& cluster, const JobId& job, const HttpRequest& request) {
  AttemptId after = 0;
  if (const auto parameter = request.query.find("after");
      parameter != request.query.end() && !absl::SimpleAtoi(parameter->second, &after)) {
    throw Error(ErrorKind::kBadInput, "after={} is not a valid attempt id",
                QuoteText(parameter->second));
  }
  return MakeJsonReply(
      ToJson(cluster.jobs.ReadLogPage(job, after, request.query.contains("failed"))));
}

}  // namespace

HttpReply HandleHttpRequest(Cluster& cluster, const std::string& address,
                            const HttpRequest& request) {
  const std::string& path = request.path;
  if (path == "/metrics")
    return {FormatMetrics(
                cluster.jobs.ListJobs(), cluster.dispatcher.ListWorkers(),
                {cluster.jobs.GetEndedJobCounts(), cluster.dispatcher.GetEndedAttemptCounts()}),
            "text/plain; version=0.0.4"};
  if (path == "/api/jobs") return MakeJsonReply(ToJson(cluster.jobs.ListJobs()));
  if (path == "/api/cluster") return MakeJsonReply(FormatClusterJson(address));
  if (path == "/api/workers") {
    pb::WorkerList list = cluster.dispatcher.ListWorkers();
    if (!request.query.contains("all")) list.clear_removed();
    return MakeJsonReply(ToJson(list));
  }
  if (path.starts_with("/api/jobs/")) {
    const std::vector<std::string> segments = absl::StrSplit(path, '/');
    const JobId& job = segments[3];
    if (segments.size() == 4) {
      // The status is read first, so that an ended job's status is never paired with a running
      // job's detail.
      const pb::JobStatus status = cluster.jobs.GetJobStatus(job, {});
      return MakeJsonReply(ToJson(status, cluster.jobs.GetJobDetail(job)));
    }
    if (segments.size() == 5 && segments[4] == "logs")
      return HandleLogsRequest(cluster, job, request);
  }

  const std::string name = path == "/" ? "index.html" : path.substr(path.starts_with('/') ? 1 : 0);
  const auto file = kPageFiles.find(name);
  if (file == kPageFiles.end())
    throw Error(ErrorKind::kNotFound, "unknown path {}", QuoteText(path));
  return {file->second, GetContentType(name)};
}

}  // namespace faro::coordinator
