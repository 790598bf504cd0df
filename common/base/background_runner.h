#pragma once

#include <functional>
#include <future>
#include <list>
#include <memory>
#include <mutex>

namespace faro {

// Runs functions that may block, each on its own thread. Thread-safe.
class BackgroundRunner {
 public:
  ~BackgroundRunner() { Wait(); }

  // `work` must not throw: an exception terminates the process, so that it cannot go unnoticed.
  void Run(std::function<void()> work);
  // Starts the work for which Run could not start a thread. Call it periodically.
  void StartQueued();
  // Blocks until all work has finished, including work that is started during the wait.
  void Wait();

 private:
  std::mutex mutex_;
  std::list<std::shared_ptr<std::function<void()>>> queued_;
  std::list<std::future<void>> running_;
};

}  // namespace faro
