#include "client/wait.h"

#include <utility>

#include "client/console.h"
#include "client/hadoop_log.h"
#include "client/names.h"
#include "client/progress.h"
#include "client/report.h"
#include "client/status_text.h"
#include "common/base/error.h"
#include "common/status/status_format.h"

namespace faro::client {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr int kMaxPrintedLogs = 20;

void PrintNoteLines(std::string_view text) { PrintNote(text.substr(0, text.size() - 1)); }

class Waiter {
 public:
  Waiter(const rpc::CoordinatorClient& coordinator, const std::string& id,
         const WaitOptions& options)
      : coordinator_(coordinator),
        id_(id),
        options_(options),
        printed_notes_(options.printed_notes) {}

  pb::JobStatus WaitForFinalStatus() {
    pb::JobStatus status = coordinator_.GetStatus(id_);
    if (status.is_streaming() && ShouldPrintStatus()) PrintNote(FormatHadoopStartLog(status));
    Progress progress;
    bool had_workers = true;
    for (auto next_worker_check = Clock::now() + 1s; !HasEnded(status);) {
      options_.check();
      RetryDuringOutage(options_.check, [&] {
        status = coordinator_.GetStatus(id_, Progress::GetUpdateInterval());
        if (HasEnded(status) || Clock::now() < next_worker_check) return;
        next_worker_check = Clock::now() + 1s;
        const bool has_workers = !coordinator_.ListWorkers().workers().empty();
        if (std::exchange(had_workers, has_workers) && !has_workers) {
          options_.check();
          PrintNote("waiting for a worker to join the cluster");
        }
        const bool is_queued = status.state() == pb::JobStatus::QUEUED;
        if (has_workers && is_queued && !status.waiting().empty() && ShouldPrintStatus() &&
            printed_notes_.insert(status.waiting()).second) {
          PrintNote("waiting " + status.waiting());
        }
      });
      if (HasEnded(status)) break;
      ShowNewNotes(status);
      if (ShouldPrintStatus()) progress.Show(status);
    }
    return status;
  }

  void ShowNewNotes(const pb::JobStatus& status) {
    for (const std::string& note : status.notes()) {
      if (printed_notes_.insert(note).second) PrintNote(note);
    }
  }

  void ShowLogs() const {
    int count = 0;
    pb::LogsRequest request;
    request.set_id(id_);
    coordinator_.ReadLogs(request, [&](const pb::AttemptRecord& record) {
      if (++count <= kMaxPrintedLogs) PrintNoteLines(ToText(record));
    });
    if (count > kMaxPrintedLogs)
      PrintNote(fmt::format("== and {} more, which are not shown", count - kMaxPrintedLogs));
  }

  void PrintOutput(uint64_t size) const {
    uint64_t printed_bytes = 0;
    RetryDuringOutage(options_.check, [&] {
      coordinator_.ReadOutput(id_, printed_bytes, [&](std::string_view bytes) {
        WriteStdout(bytes);
        printed_bytes += bytes.size();
      });
    });
    if (printed_bytes != size) {
      throw Error(ErrorKind::kNotFound, "the coordinator no longer keeps all the output of {}",
                  id_);
    }
    RetryDuringOutage(options_.check, [&] { coordinator_.ReleaseOutput(id_); });
  }

  bool ShouldPrintStatus() const {
    return !options_.quiet && Clock::now() >= options_.silent_until;
  }

 private:
  const rpc::CoordinatorClient& coordinator_;
  const std::string& id_;
  const WaitOptions& options_;
  std::set<std::string> printed_notes_;
};

}  // namespace

void WaitForJob(const rpc::CoordinatorClient& coordinator, const std::string& id,
                const WaitOptions& options) {
  Waiter waiter(coordinator, id, options);
  const pb::JobStatus status = waiter.WaitForFinalStatus();
  const bool succeeded = status.state() == pb::JobStatus::SUCCEEDED;
  // Decided before the output is printed, which a slow reader can delay.
  const bool prints_summary = waiter.ShouldPrintStatus();
  if (succeeded && options.shows_logs && !options.quiet) waiter.ShowLogs();
  waiter.ShowNewNotes(status);
  if (succeeded && status.output() == "-") waiter.PrintOutput(status.output_bytes());
  if (succeeded && prints_summary && status.is_streaming())
    PrintNote(FormatHadoopSuccessLog(status));
  if (succeeded && prints_summary) PrintNoteLines(FormatJobSummary(status));
  try {
    if (!options.report.empty()) WriteReport(options.report, status);
  } catch (const Error& error) {
    if (succeeded) throw;
    PrintNote(fmt::format("faro: {}", error.what()));  // The job's own error takes precedence.
  }
  if (status.state() == pb::JobStatus::CANCELLED)
    throw Error(ErrorKind::kCancelled, "{} was cancelled", id);
  if (!succeeded) throw JobFailure(status.error());
}

void RunWaitCommand(const ConnectionOptions& connection, const std::string& job,
                    const WaitOptions& options) {
  if (!options.report.empty()) PrepareReportFile(options.report);
  const rpc::CoordinatorClient coordinator = ConnectToCoordinator(connection);
  WaitForJob(coordinator, FindJob(coordinator, job), options);
}

}  // namespace faro::client
