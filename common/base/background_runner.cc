#include "common/base/background_runner.h"

#include <utility>

namespace faro {

void BackgroundRunner::Run(std::function<void()> work) {
  {
    const std::lock_guard lock(mutex_);
    queued_.push_back(std::make_shared<std::function<void()>>(std::move(work)));
  }
  StartQueued();
}

void BackgroundRunner::StartQueued() {
  const std::lock_guard lock(mutex_);
  running_.remove_if([](const std::future<void>& future) {
    return future.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  });
  try {
    for (; !queued_.empty(); queued_.pop_front()) {
      running_.push_back(std::async(std::launch::async, [work = queued_.front()] noexcept {
        std::exchange(*work, nullptr)();  // Releases the captures on return.
      }));
    }
  } catch (const std::system_error&) {
    return;  // The thread limit is reached.
  }
}

void BackgroundRunner::Wait() {
  for (;;) {
    std::unique_lock lock(mutex_);
    const auto queued = std::exchange(queued_, {});
    const std::list<std::future<void>> batch = std::exchange(running_, {});
    lock.unlock();
    if (batch.empty() && queued.empty()) return;
    for (const auto& work : queued) (*work)();
    for (const std::future<void>& future : batch) future.wait();
  }
}

}  // namespace faro
