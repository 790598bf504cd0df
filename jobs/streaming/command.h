#pragma once

#include "jobs/streaming/pipe_lines.h"
#include "jobs/streaming/task_environment.h"

namespace faro::streaming {

using RecordHandler = std::function<void(const RawRecord&)>;

// One execution of a step's command. Its stdin, stdout and stderr are polled together, so that the
// command may read and write in any order.
class Command {
 public:
  // If `on_record` is null, the command's records, counters and status reports are discarded.
  Command(Settings& settings, const TaskEnvironment& task_environment, const Step& step,
          RecordHandler on_record);

  // Writes `record` to the command's stdin. Returns false if the command has stopped reading.
  bool Write(const RawRecord& record) {
    if (protocol_.writes_key) input_buffer_.Append(record.key);
    if (protocol_.writes_key && protocol_.writes_value)
      input_buffer_.Append(protocol_.input_separator);
    if (protocol_.writes_value) input_buffer_.Append(record.value);
    *input_buffer_.Extend(1) = '\n';
    return input_buffer_.size() < kPipeSize || FlushInput();
  }

  // Closes the command's stdin and reads its remaining output. Throws unless the command succeeded.
  void Finish();

 private:
  bool FlushInput();
  // Polls the pipes and the exit event, with a zero timeout unless `blocking`, and handles those
  // that are ready. Returns the number of bytes of `input` that were written.
  size_t PollPipes(std::string_view input, bool blocking = true);
  void OnExit();
  void CloseInput();
  void OnStdoutLine(std::string_view line);
  void OnStderrLine(std::string_view line);
  // Returns false if `text` is not GROUP,NAME,AMOUNT.
  bool AddToCounter(std::string_view text);
  [[noreturn]] void ThrowCommandError(std::string_view cause) const;

  Settings& settings_;
  const Step& step_;
  const Protocol& protocol_ = step_.protocol;
  RecordHandler on_record_;
  const size_t max_record_ = settings_.job.task().info().max_record;
  const std::string report_prefix_;
  std::map<std::string, Counter, std::less<>> counters_;

  File stdin_;
  PipeLines stdout_;
  PipeLines stderr_;
  Encoder input_buffer_;
  uint64_t unread_bytes_ = 0;  // Input bytes that the command did not read.
  std::optional<Process> process_;
  bool exited_ = false;
  bool failed_ = false;
  // Time spent waiting for descendants that hold stdin or stdout after the command's exit.
  std::chrono::steady_clock::duration descendant_wait_{};
};

}  // namespace faro::streaming
