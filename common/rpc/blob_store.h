#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "common/base/file.h"

struct evp_md_ctx_st;

namespace faro::rpc {

// Receives a stream of bytes, one chunk per call.
using ByteConsumer = std::function<void(std::string_view)>;

// Computes a blob's digest incrementally.
class BlobHasher {
 public:
  BlobHasher();
  void Update(std::string_view bytes);
  // Returns the SHA-256 in hex.
  std::string Finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

// A directory of files named by their digest. A file with such a name is always complete.
class BlobStore {
 public:
  BlobStore(fs::path directory, bool durable)
      : directory_(std::move(directory)), durable_(durable) {}

  // Stores, as an executable file, what `produce` passes to its argument. Returns the digest.
  std::string Add(const std::function<void(const ByteConsumer&)>& produce) const;

  // Writes `data` at `offset` of the partial file GetBlobPath(upload_id). A nonempty `digest` marks
  // the last chunk, and becomes the file's name. Throws kNotFound if earlier chunks are missing.
  void AddChunk(const std::string& upload_id, uint64_t offset, std::string_view data,
                const std::string& digest) const;

  fs::path GetBlobPath(const std::string& digest) const;
  const fs::path& directory() const { return directory_; }

 private:
  void Commit(File file, const std::string& digest) const;

  fs::path directory_;
  bool durable_;
};

// Passes the rest of `file` to `send`, in chunks that each fit one message.
void SendFile(const File& file, const ByteConsumer& send);

}  // namespace faro::rpc
