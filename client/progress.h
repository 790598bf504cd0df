#pragma once

#include <chrono>

#include "proto/cluster.pb.h"

namespace faro::client {

// Shows a job's progress on stderr: redrawn in a terminal, and otherwise as lines at growing
// intervals.
class Progress {
 public:
  Progress() = default;
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();  // Erases the live lines.

  // Returns the interval at which Show should be called.
  static std::chrono::milliseconds GetUpdateInterval();
  void Show(const pb::JobStatus& job);

 private:
  std::chrono::seconds line_interval_{1};
  std::chrono::steady_clock::time_point next_line_time_ =
      std::chrono::steady_clock::now() + line_interval_;
};

}  // namespace faro::client
