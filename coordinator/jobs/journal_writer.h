#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <thread>

#include "coordinator/jobs/journal.h"

namespace faro::coordinator {

// Runs journal operations on a dedicated thread, so that no caller holds a lock during slow disk
// I/O. Operations run in FIFO order. Thread-safe.
class JournalWriter {
 public:
  explicit JournalWriter(const std::string& path);

  // Does not wait. The future has what `work(journal)` returns or throws.
  template <class Work>
  auto Enqueue(Work work) {
    using Task = std::packaged_task<std::invoke_result_t<Work, Journal&>(Journal&)>;
    auto task = std::make_shared<Task>(std::move(work));
    auto future = task->get_future();
    Push([task](Journal& journal) { (*task)(journal); });
    return future;
  }

  // Blocks until `work` has run, so never call it with a lock held.
  auto Call(auto work) { return Enqueue(std::move(work)).get(); }

  // Blocks while the queue is at or above its maximum length.
  void WaitForQueueCapacity();

 private:
  void Push(std::function<void(Journal&)> work);
  void ProcessQueue(const std::stop_token& stop);

  Journal journal_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<std::function<void(Journal&)>> queue_;
  std::jthread thread_;  // Drains the queue before it exits.
};

}  // namespace faro::coordinator
