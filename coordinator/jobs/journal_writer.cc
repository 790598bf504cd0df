#include "coordinator/jobs/journal_writer.h"

namespace faro::coordinator {

JournalWriter::JournalWriter(const std::string& path)
    : journal_(path), thread_([this](const std::stop_token& stop) { ProcessQueue(stop); }) {}

void JournalWriter::WaitForQueueCapacity() {
  constexpr size_t kMaxQueueLength = 1000;
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return queue_.size() < kMaxQueueLength; });
}

void JournalWriter::Push(std::function<void(Journal&)> work) {
  const std::lock_guard lock(mutex_);
  queue_.push_back(std::move(work));
  changed_.notify_all();
}

void JournalWriter::ProcessQueue(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [this] { return !queue_.empty(); })) {
    std::function<void(Journal&)> work = std::move(queue_.front());
    queue_.pop_front();
    changed_.notify_all();
    lock.unlock();
    work(journal_);
    work = nullptr;  // `work` may hold the last reference to a whole job.
    lock.lock();
  }
}

}  // namespace faro::coordinator
