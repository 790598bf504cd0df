#pragma once

#include <chrono>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "client/connection.h"
#include "client/uploader.h"

namespace faro::client {

// A size or count of 0 selects the default.
struct JobOptions {
  std::vector<std::string> arguments;       // The job, its inputs and its own options.
  std::vector<std::string> client_options;  // Options not passed to the job, such as "--memory".
  std::vector<std::string> named_inputs;    // NAME=PATH
  std::string output;
  bool overwrite = false;
  bool merge_in_place = false;
  uint32_t reducers = 0;
  uint64_t memory = 0;
  uint64_t split_size = 0;
  uint64_t max_record = 0;
  std::chrono::milliseconds task_timeout{};
  std::string name;
  int priority = 0;
  uint32_t max_slots = 0;
  bool compress_runs = false;
};

// The coordinator rejected the job because of its input or output.
struct JobRejectedError : std::runtime_error {
  using runtime_error::runtime_error;
};

// A job that has passed the checks that need no coordinator.
class Submission {
 public:
  explicit Submission(JobOptions options);

  // Sends the executable, its side files, and the inputs that only this process can read, such as
  // stdin. `check` is as for RetryDuringOutage.
  void Upload(const rpc::CoordinatorClient& coordinator, std::function<void()> check);
  // Prints the input size on stderr, unless `quiet` is set or the job is a filter with one input
  // file.
  pb::JobStatus Submit(const rpc::CoordinatorClient& coordinator, bool quiet);

  const std::string& id() const { return spec_.id(); }
  const std::string& output() const { return spec_.output(); }
  const std::string& side_output() const { return spec_.description().side_output(); }
  bool is_filter() const { return spec_.description().is_filter(); }
  // Whether Upload has read a pipe, so that the job cannot be submitted again.
  bool has_consumed_input() const { return has_consumed_input_; }

 private:
  fs::path executable_;
  pb::JobSpec spec_;
  bool has_consumed_input_ = false;
  std::function<void()> check_;
  std::optional<Uploader> uploader_;  // From Upload until the job is submitted.
};

// Replaces this process with the job's executable, which runs standalone with --debug.
[[noreturn]] void RunDebugCommand(JobOptions job);

// Implements `faro submit`.
void RunSubmitCommand(const ConnectionOptions& connection, const JobOptions& job, bool quiet);

}  // namespace faro::client
