#include "common/rpc/blob_store.h"

#include <absl/strings/escaping.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include "common/base/buffer.h"
#include "common/base/bytes.h"
#include "common/base/directory.h"
#include "common/base/error.h"
#include "common/base/ids.h"

namespace faro::rpc {

BlobHasher::BlobHasher() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  if (!context_ || EVP_DigestInit(context_.get(), EVP_sha256()) != 1) {
    throw Error(ErrorKind::kInternal, "OpenSSL cannot initialize a SHA-256 digest");
  }
}

void BlobHasher::Update(std::string_view bytes) {
  EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size());
}

std::string BlobHasher::Finish() {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  EVP_DigestFinal(context_.get(), reinterpret_cast<unsigned char*>(digest.data()), nullptr);
  return absl::BytesToHexString(digest);
}

std::string BlobStore::Add(const std::function<void(const ByteConsumer&)>& produce) const {
  const ScopedPath partial(GetBlobPath("partial-" + GenerateRandomHex(16)));
  File file = File::Create(partial.path(), 0500);  // Tasks share it, and may execute it.
  BlobHasher hasher;
  produce([&](std::string_view bytes) {
    hasher.Update(bytes);
    file.Write(bytes);
  });
  std::string digest = hasher.Finish();
  Commit(std::move(file), digest);
  return digest;
}

void BlobStore::AddChunk(const std::string& upload_id, uint64_t offset, std::string_view data,
                         const std::string& digest) const {
  const fs::path path = GetBlobPath(upload_id);
  if (!digest.empty() && !PathExists(path) && PathExists(GetBlobPath(digest))) return;
  File file = File::OpenToWrite(path, offset);
  if (const uint64_t size = file.GetSize(); size < offset) {
    throw Error(ErrorKind::kNotFound,
                "an upload cannot resume at byte {}: the coordinator has only {} bytes of it. "
                "Check its --state and --keep-files-for",
                offset, size);
  }
  file.Write(data);
  if (!digest.empty()) return Commit(std::move(file), digest);
  if (durable_) file.Sync();
  file.Close();
  if (durable_ && offset == 0) SyncDirectory(directory_);
}

void BlobStore::Commit(File file, const std::string& digest) const {
  if (durable_) file.Sync();
  file.Close();
  RenamePath(file.name(), GetBlobPath(digest));
  if (durable_) SyncDirectory(directory_);
}

fs::path BlobStore::GetBlobPath(const std::string& digest) const {
  return directory_ / ValidateId(digest);
}

void SendFile(const File& file, const ByteConsumer& send) {
  const Buffer buffer(256 * kKiB);
  while (const size_t count = file.Read({buffer.data(), buffer.size()}))
    send({buffer.data(), count});
}

}  // namespace faro::rpc
