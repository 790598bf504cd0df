#pragma once

// Operations on the objects at a job's output in S3.

#include <map>
#include <string>
#include <vector>

#include "common/base/parallel_for.h"
#include "common/fs/s3/client.h"

namespace faro::coordinator {

using Objects = std::map<std::string, s3::ObjectVersion>;  // By URL.

// Calls `action` for each of `items`, on up to 32 threads. Each call makes one or two S3 requests.
template <class Items>
void ForEachConcurrently(const Items& items, const auto& action) {
  constexpr size_t kMaxConcurrentRequests = 32;
  std::vector<const typename Items::value_type*> item_pointers;
  item_pointers.reserve(items.size());
  for (const auto& item : items) item_pointers.push_back(&item);
  ParallelFor(item_pointers.size(), kMaxConcurrentRequests,
              [&](size_t index) { action(*item_pointers[index]); });
}

// Returns the versions of the objects in `urls` that exist.
Objects HeadObjects(const s3::Client& s3, const std::vector<std::string>& urls);

// Deletes the object if `job` wrote it.
void DeleteIfWrittenBy(const s3::Client& s3, const std::string& url, const std::string& job);

}  // namespace faro::coordinator
