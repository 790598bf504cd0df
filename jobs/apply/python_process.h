#pragma once

// The Python that runs the user's function. faro_runner/channel.py is the other end, and describes
// the messages.

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "common/base/process.h"
#include "jobs/apply/options.h"
#include "table/io/field.h"

namespace faro::apply {

class PythonProcess {
 public:
  struct Message {
    enum class Kind : char {
      kReady = 'r',
      kNextBatch = 'n',
      kMoreRows = 'm',
      kColumns = 'c',
      kEmptyFrameColumns = 'h',
      kFinalValues = 'f',
      kPartialValues = 'p',
      kException = 'e',
      kMistake = 'u',
      kBadValue = 'v',
    };
    Kind kind;
    std::string_view body;  // It lasts until the next message.
  };

  // How far the function has come in what it was last sent.
  struct Position {
    bool operator==(const Position&) const = default;
    uint32_t group = 0;
    uint32_t rows_taken = 0;      // Known only with an exception or a mistake, or when it is stuck.
    uint32_t values_waiting = 0;  // Likewise. They are results that it has yet to send.
  };

  // Python has ended, or hangs. The message says which, and has its stack if that is known.
  struct Lost {
    std::string cause;  // Such as "exited with status 3".
    std::string stack;
    bool may_be_chance = false;  // Another try may fare better.
  };

  // Returns once the function is loaded. Throws BadInput if it cannot be.
  PythonProcess(const Task& task, const Options& options, std::span<const table::Field> columns);

  // Has Receive call this, at least once a second, while it waits.
  void OnTick(std::function<void()> action) { on_tick_ = std::move(action); }
  // Throws Lost.
  Message Receive();
  void Send(std::string_view pickle);
  Position position() const;
  // Says that there are no more groups, and gives Python time to close its files.
  void Finish();

 private:
  void Start(const Options& options);
  void SendSettings(bool debug, std::span<const table::Field> columns);
  std::chrono::milliseconds Tick() const;
  void Read(std::span<char> into);
  void AwaitBytes();
  [[noreturn]] void ThrowEnded();
  std::string Stack() const;

  const Task& task_;
  const Function& function_;
  const std::chrono::milliseconds timeout_;  // 0 is none.
  File socket_;
  File position_;
  File stack_;
  std::optional<Process> process_;
  std::string body_;
  std::function<void()> on_tick_;
};

// Throws BadInput if the function cannot be loaded, or called.
void CheckFunction(const Task& task, const Options& options);

}  // namespace faro::apply
