#pragma once

#include <functional>
#include <stop_token>
#include <string>

#include "common/base/process.h"
#include "proto/task.pb.h"

namespace faro {

// Every job executable contains this prefix, then the version of task.proto and of the run format
// that it supports, then a semicolon. The marker identifies a job without running it.
inline constexpr std::string_view kJobMarkerPrefix = "faro-job-protocol=";
inline constexpr std::string_view kJobMarker = "faro-job-protocol=1;";

struct JobOutcome {
  pb::JobReply reply;  // A failure if the process sent no reply or exited abnormally.
  std::string log;     // The tail of the process's stdout and stderr.
};

// Callbacks for the events of a running job process.
struct JobObserver {
  std::function<void(pid_t)> on_start = [](pid_t) {};  // The pid is also the group id.
  std::function<void(const pb::Progress&)> on_progress = [](const pb::Progress&) {};
  std::function<void(std::string_view)> on_print = [](std::string_view) {};
};

// Starts a job executable, sends it `request`, and waits until it and its whole process group have
// exited. `stop` sends the group SIGTERM, then SIGKILL after a timeout, and makes this function
// throw kCancelled.
JobOutcome RunJobProcess(ProcessOptions options, const pb::JobRequest& request,
                         const JobObserver& observer, const std::stop_token& stop);

}  // namespace faro
