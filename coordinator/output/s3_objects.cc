#include "coordinator/output/s3_objects.h"

#include <mutex>

namespace faro::coordinator {

Objects HeadObjects(const s3::Client& s3, const std::vector<std::string>& urls) {
  Objects objects;
  std::mutex mutex;
  ForEachConcurrently(urls, [&](const std::string& url) {
    const std::optional<s3::ObjectVersion> found = s3.Head(url);
    const std::lock_guard lock(mutex);
    if (found) objects[url] = *found;
  });
  return objects;
}

void DeleteIfWrittenBy(const s3::Client& s3, const std::string& url, const std::string& job) {
  const std::optional<s3::ObjectVersion> found = s3.Head(url);
  if (found && found->writer == job) std::ignore = s3.Delete(url, found->etag);
}

}  // namespace faro::coordinator
