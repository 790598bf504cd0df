#pragma once

#include <optional>
#include <span>

#include "common/fs/s3/request.h"

namespace faro::s3 {

// S3 accepts at most kMaxParts parts, and R2 requires all parts but the last to have the same size.
inline constexpr size_t kMaxParts = 10'000;
inline constexpr size_t kPartSize = 24 << 20;

struct Object {
  std::string url;
  uint64_t size;
  std::string etag;
};

// The metadata of the object at a URL.
struct ObjectVersion {
  std::string etag;
  std::string writer;  // The id of the job that wrote the object, or "" if no job did.
  std::optional<uint64_t> size;
};

// The S3 operations that Faro needs, on s3://BUCKET/KEY. Each may be retried. Written objects are
// tagged with the id of their job. Thread-safe.
class Client {
 public:
  explicit Client(std::stop_token stop = {}) : stop_(std::move(stop)) {}

  // Calls `visit` on every object whose URL starts with `prefix`, in key order.
  void List(const std::string& prefix, const std::function<void(const Object&)>& visit) const;
  // Returns the object with exactly this `url`, if any. Requires list permission, or else read
  // permission.
  std::optional<Object> Find(const std::string& url) const;
  // Throws kBadInput if the object is no longer the one with this `etag`.
  std::string Read(const std::string& url, const std::string& etag, uint64_t offset,
                   uint32_t length) const;
  std::optional<ObjectVersion> Head(const std::string& url) const;
  bool IsWrittenBy(const std::string& url, const std::string& job) const;
  // Creates the object at `url`. Returns false if one exists that `job` did not write.
  [[nodiscard]] bool Create(const std::string& url, std::string_view bytes,
                            const std::string& job) const;
  // Copies the object `source`, which must still be `version`, to `url` with its writer's tag.
  // Replaces only the object with `replaced_etag`, or no object if that is empty. Returns false if
  // it finds an object of another writer instead.
  [[nodiscard]] bool Copy(const std::string& source, const ObjectVersion& version,
                          const std::string& url, const std::string& replaced_etag) const;
  // Returns false if the object's ETag differs from `etag`, though not every server checks that.
  [[nodiscard]] bool Delete(const std::string& url, const std::string& etag) const;

  // Returns the upload's id.
  std::string BeginUpload(const std::string& url, const std::string& job) const;
  // Returns the part's ETag. `part_number` starts at 1.
  std::string UploadPart(const std::string& url, const std::string& upload, size_t part_number,
                         std::string_view bytes) const;
  // Replaces only the object with `replaced_etag`, or no object if that is empty. Returns false if
  // `url` has a different object.
  [[nodiscard]] bool CompleteUpload(const std::string& url, const std::string& upload,
                                    std::span<const std::string> etags, const std::string& job,
                                    const std::string& replaced_etag) const;
  void AbortUpload(const std::string& url, const std::string& upload) const;
  // Returns the ids of the incomplete uploads to exactly this `url`.
  std::vector<std::string> ListUploads(const std::string& url) const;

 private:
  bool Put(const std::string& url, std::string_view bytes, const std::string& job,
           const std::string& replaced_etag) const;
  // Returns the parts' ETags.
  std::vector<std::string> CopyParts(const std::string& source, const ObjectVersion& version,
                                     const std::string& url, const std::string& upload) const;

  std::stop_token stop_;
};

}  // namespace faro::s3
