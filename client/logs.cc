#include "client/logs.h"

#include <map>

#include "client/console.h"
#include "client/names.h"
#include "client/status_text.h"
#include "common/base/error.h"
#include "common/base/text.h"
#include "common/status/status_format.h"

namespace faro::client {
namespace {

// Prints each byte once, below a heading whenever the attempt changes.
class LogPrinter {
 public:
  void Print(const pb::AttemptRecord& record) {
    const std::string_view log = record.log();
    const uint64_t total_bytes = std::max<uint64_t>(record.printed_bytes(), log.size());
    uint64_t& written_bytes = written_bytes_[record.attempt()];
    const uint64_t new_bytes = total_bytes - std::min(written_bytes, total_bytes);
    const bool has_new_error = !record.error().empty() && written_bytes != kFullyWritten;
    if (new_bytes > 0 || has_new_error) {
      if (has_new_error || last_attempt_ != record.attempt()) WriteLine(FormatLogHeading(record));
      last_attempt_ = record.attempt();
      if (new_bytes > log.size())
        WriteLine(fmt::format("[{} not kept]", FormatSize(new_bytes - log.size())));
      Write(log.substr(log.size() - std::min<uint64_t>(new_bytes, log.size())));
    }
    written_bytes = record.is_running() ? std::max(written_bytes, total_bytes) : kFullyWritten;
  }

  void EndLine() {
    if (has_partial_line_) Write("\n");
  }
  bool has_printed() const { return last_attempt_ != 0; }

 private:
  static constexpr uint64_t kFullyWritten = UINT64_MAX;

  void WriteLine(const std::string& text) {
    EndLine();
    Write(text + "\n");
  }

  void Write(std::string_view text) {
    if (text.empty()) return;
    WriteStdout(EscapeForTerminal(text));
    has_partial_line_ = !text.ends_with('\n');
  }

  std::map<uint64_t, uint64_t> written_bytes_;  // The log bytes printed so far, by attempt.
  uint64_t last_attempt_ = 0;
  bool has_partial_line_ = false;
};

void FollowLogs(const rpc::CoordinatorClient& coordinator, pb::LogsRequest request,
                LogPrinter& printer) {
  request.set_after_position(0);
  std::chrono::milliseconds long_poll_timeout{};
  for (bool has_ended = false; !has_ended; long_poll_timeout = std::chrono::milliseconds(500)) {
    RetryDuringOutage(
        [] {},
        [&] {
          // The status is fetched first, so that the last read of the logs follows the job's end.
          has_ended = HasEnded(coordinator.GetStatus(request.id(), long_poll_timeout));
          coordinator.ReadLogs(pb::LogsRequest(request), [&](const pb::AttemptRecord& record) {
            printer.Print(record);
            request.set_after_position(std::max(request.after_position(), record.position()));
          });
        });
  }
}

}  // namespace

void RunLogsCommand(const ConnectionOptions& connection, const std::string& job, bool follow) {
  const rpc::CoordinatorClient coordinator = ConnectToCoordinator(connection);
  pb::LogsRequest request;
  request.set_id(FindJob(coordinator, job));
  request.set_with_running(true);
  LogPrinter printer;
  if (follow) {
    FollowLogs(coordinator, request, printer);
  } else {
    coordinator.ReadLogs(request, [&](const pb::AttemptRecord& record) { printer.Print(record); });
  }
  printer.EndLine();
  if (!printer.has_printed()) PrintNote("no attempt of this job has failed or printed anything");
}

}  // namespace faro::client
