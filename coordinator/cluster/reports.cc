#include "coordinator/cluster/reports.h"

#include "common/ipc/proto_conversions.h"

namespace faro::coordinator {
namespace {

FetchFailed::Reason ClassifyFetchFailure(const pb::FetchFailure& failure, bool source_reachable) {
  if (!failure.unreachable()) return FetchFailed::Reason::kOutputMissing;
  return source_reachable ? FetchFailed::Reason::kSourceReachable
                          : FetchFailed::Reason::kSourceUnreachable;
}

}  // namespace

Event ConvertReportToEvent(const pb::AttemptReport& report, bool source_reachable) {
  if (report.has_fetched()) return AttemptFetched{report.attempt()};
  if (report.has_result()) return AttemptSucceeded{report.attempt(), report.result().digest()};
  if (report.has_fetch_failure()) {
    const pb::FetchFailure& failure = report.fetch_failure();
    FetchFailed event{.attempt = report.attempt(),
                      .reason = ClassifyFetchFailure(failure, source_reachable),
                      .cause = failure.message()};
    for (const auto& output : failure.outputs()) {
      event.outputs.push_back({output.map(), output.map_attempt()});
    }
    return event;
  }
  const pb::Failure& failure = report.failure();
  return AttemptFailed{report.attempt(), GetErrorKind(failure), failure.message(),
                       failure.map_attempt()};
}

std::string FormatLogTail(std::string_view log) {
  constexpr size_t kMaxTailBytes = 2000;
  if (log.empty()) return "";
  if (log.size() > kMaxTailBytes) {
    log = log.substr(log.size() - kMaxTailBytes);
    if (const size_t end = log.find('\n'); end < log.size() - 1) log.remove_prefix(end + 1);
  }
  if (log.ends_with('\n')) log.remove_suffix(1);
  return fmt::format("\nThe end of what it printed:\n{}", log);
}

}  // namespace faro::coordinator
