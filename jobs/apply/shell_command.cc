#include "jobs/apply/shell_command.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>

#include "common/base/error.h"
#include "common/base/process.h"
#include "common/base/progress.h"
#include "common/base/text.h"
#include "faro/csv.h"
#include "jobs/apply/header_check.h"
#include "jobs/apply/working_directory.h"

namespace faro::apply {
namespace {

constexpr size_t kInputBlock = 64 * kKiB;
constexpr size_t kKeptOfStderr = 2 * kKiB;

// The command's stdout. Reading it also feeds the command, and copies its stderr to the log.
class CommandOutput final : public ByteStream {
 public:
  CommandOutput(const Task& task, const Options& options, std::string_view header,
                Partition& partition, HeaderCheck& header_check)
      : command_(options.shell_command), partition_(partition), header_check_(header_check) {
    File out;
    File err;
    std::tie(unread_, stdin_) = File::CreatePipe();
    std::tie(stdout_, out) = File::CreatePipe();
    std::tie(stderr_, err) = File::CreatePipe();
    fcntl(stdin_.descriptor(), F_SETFL, O_NONBLOCK);
    // With pipefail, `false | cat` fails. With -p, no start-up file runs.
    process_.emplace(
        ProcessOptions{.arguments = {"/bin/bash", "-p", "-o", "pipefail", "-c", command_},
                       .working_directory = WorkingDirectory(task, options),
                       .descriptors = {{STDIN_FILENO, unread_.descriptor()},
                                       {STDOUT_FILENO, out.descriptor()},
                                       {STDERR_FILENO, err.descriptor()}},
                       .creates_process_group = false});
    block_.Append(header);
  }

  // Gives its end only if the command has succeeded.
  size_t Read(std::span<char> into) override {
    while (stdout_.descriptor() >= 0 || !has_exited_) {
      if (const size_t count = Serve(into); count > 0) return count;
    }
    CheckEnd();
    return 0;
  }

 private:
  size_t Serve(std::span<char> into) {
    std::array<pollfd, 4> watched = {
        {{stdin_.descriptor(), POLLOUT},
         {stdout_.descriptor(), POLLIN},
         {stderr_.descriptor(), POLLIN},
         {has_exited_ ? -1 : process_->exit_event().descriptor(), POLLIN}}};
    if (TEMP_FAILURE_RETRY(poll(watched.data(), watched.size(), -1)) < 0) {
      throw MakeSystemError("wait for", command_);
    }
    const auto [in, out, err, exit] = watched;
    if (in.revents != 0) Feed();
    if (err.revents != 0) CopyStderr();
    if (exit.revents != 0) {
      has_exited_ = true;
      stdin_ = File();
      if (!process_->Reap().ok()) CheckEnd();
    }
    if (out.revents == 0) return 0;
    const size_t count = stdout_.ReadSome(into);
    if (count == 0) stdout_ = File();
    RecordProgress();
    return count;
  }

  void Feed() {
    if (sent_ == block_.size()) {
      block_.Clear();
      sent_ = 0;
      const uint64_t offset = partition_.offset();
      while (block_.size() < kInputBlock && HasRow()) block_.Append(partition_.TakeRow().body);
      if (block_.size() > 0) {
        header_check_.AddInput(block_.bytes());
        ShowProgressAt(offset);
        partition_.ShowGroup(partition_.key());
      }
    }
    if (block_.size() == 0) {
      stdin_ = File();
      return;
    }
    const std::string_view rest = block_.bytes().substr(sent_);
    sent_ += std::max<ssize_t>(write(stdin_.descriptor(), rest.data(), rest.size()), 0);
    RecordProgress();
  }

  bool HasRow() { return partition_.HasRow() || partition_.NextGroup(); }

  void CopyStderr() {
    std::array<char, 4 * kKiB> bytes{};
    const std::string_view text(bytes.data(), stderr_.ReadSome(bytes));
    if (text.empty()) stderr_ = File();
    fmt::print(stderr, "{}", text);
    stderr_tail_ += text;
    if (stderr_tail_.size() > kKeptOfStderr) {
      stderr_tail_.erase(0, stderr_tail_.size() - kKeptOfStderr);
    }
  }

  void CheckEnd() {
    for (int reads = 0; reads < 16 && stderr_.descriptor() >= 0 && WaitUntilReadable(stderr_, {});
         ++reads) {
      CopyStderr();
    }
    const ExitStatus status = process_->Reap();
    if (!status.ok()) {
      const std::string_view said = TrimWhitespace(stderr_tail_);
      throw Error(status.WasStopped() ? ErrorKind::kInternal : ErrorKind::kBadInput,
                  "the command {} {}{}{}", QuoteText(command_), status.Describe(),
                  said.empty() ? "" : "; it said:\n", said);
    }
    int in_pipe = 0;
    ioctl(unread_.descriptor(), FIONREAD, &in_pipe);
    if (in_pipe > 0 || sent_ < block_.size() || HasRow()) {
      throw BadInput(fmt::format(
          "the command {} ended before it had read all its rows; it gets many groups at a time",
          QuoteText(command_)));
    }
  }

  const std::string& command_;
  Partition& partition_;
  HeaderCheck& header_check_;
  File stdin_;
  File unread_;  // The command's end of that pipe, which shows what it has left there.
  File stdout_;
  File stderr_;
  std::optional<Process> process_;
  bool has_exited_ = false;

  Encoder block_;
  size_t sent_ = 0;
  std::string stderr_tail_;
};

void SetColumns(const CsvRow& first, bool is_header, Results& results) {
  std::vector<std::string> names;
  names.reserve(first.size());
  for (size_t column = 0; column < first.size(); ++column) {
    names.push_back(is_header ? std::string(first[column]) : std::to_string(column + 1));
  }
  results.SetColumns(names);
}

void ReadResults(CsvReader& rows, const Options& options, bool has_header,
                 HeaderCheck& header_check, Results& results) {
  for (const CsvRow& row : rows) {
    if (TrimWhitespace(row.text()).empty() && row.size() <= 1) continue;
    if (row.size() > table::kMaxColumns) {
      throw BadInput(fmt::format("the command printed more than {} columns", table::kMaxColumns));
    }
    if (results.width() == 0) {
      if (has_header && header_check.IsDataRow(row)) {
        throw BadInput(fmt::format(
            "the command {} must always print one header first, but its first row, {}, has no "
            "input column's name, and a number or only values of the input; pass the header on, as "
            "in --exec 'read -r header; "
            "echo \"$header\"; COMMAND', or print one with other names",
            QuoteText(options.shell_command), table::QuoteRow(row.text())));
      }
      SetColumns(row, has_header, results);
      if (has_header) continue;
    }
    if (row.size() != results.width()) {
      throw BadInput(fmt::format("the command {} printed a row of {}, after a first one of {}: {}",
                                 QuoteText(options.shell_command),
                                 FormatQuantity(row.size(), "field"), results.width(),
                                 table::QuoteRow(row.text())));
    }
    for (size_t column = 0; column < row.size(); ++column) {
      results.Add(table::Value::MakeText(row[column]));
    }
  }
}

}  // namespace

void RunShellCommand(table::Command& command, const Options& options, const Layout& layout,
                     Partition& partition, Results& results) {
  const Task& task = command.job().task();
  const table::Result& table = layout.for_command;
  // Even without rows, the first task learns the result's header.
  if (!partition.NextGroup() && (task.index() != 0 || table.columns.empty())) return;
  HeaderCheck header_check(command, layout);
  CsvReader rows(std::make_unique<CommandOutput>(task, options, table::CsvHeaderOf(table),
                                                 partition, header_check),
                 {.delimiter = table.delimiter, .quotes = table.has_quotes},
                 {.max_record = task.info().max_record, .max_fields = table::kMaxColumns});
  try {
    ReadResults(rows, options, table.has_header, header_check, results);
  } catch (const BadCsv& error) {
    throw BadInput(fmt::format("the command {} printed what is not CSV: {}",
                               QuoteText(options.shell_command), error.what()));
  }
}

}  // namespace faro::apply
