#include "coordinator/core/exchange.h"

#include <algorithm>

namespace faro::coordinator {

void Exchange::Add(uint32_t task, AttemptId output, uint64_t serial) {
  registered_outputs_[output] = task;
  log_.push_back({serial, {producer_, task}, {first_source_ + task, output}});
}

void Exchange::Clear() {
  registered_outputs_.clear();
  log_.clear();
}

std::vector<Exchange::Registration> Exchange::ListRegistrationsAfter(uint64_t cursor,
                                                                     size_t max_count) const {
  std::vector<Registration> registrations;
  auto next = std::ranges::upper_bound(log_, cursor, {}, &Registration::serial);
  for (; next != log_.end() && registrations.size() < max_count; ++next) {
    if (registered_outputs_.contains(next->output.attempt)) registrations.push_back(*next);
  }
  return registrations;
}

std::optional<TaskId> Exchange::Find(AttemptId output) const {
  const auto found = registered_outputs_.find(output);
  if (found == registered_outputs_.end()) return std::nullopt;
  return TaskId{producer_, found->second};
}

}  // namespace faro::coordinator
