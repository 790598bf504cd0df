#include "client/uploader.h"

#include <future>

#include "client/connection.h"
#include "common/base/buffer.h"
#include "common/base/bytes.h"
#include "common/base/ids.h"
#include "common/base/wait.h"

namespace faro::client {

Uploader::Uploader(rpc::CoordinatorClient coordinator, std::function<void()> check)
    : coordinator_(std::move(coordinator)), check_(std::move(check)) {
  coordinator_.KeepUploads({});  // A wrong address fails here, before any input is consumed.
  renewal_thread_ = std::jthread([this](const std::stop_token& stop) { RenewUploads(stop); });
}

std::string Uploader::UploadFile(const File& file) {
  constexpr size_t kChunkSize = 2 * kMiB;
  const std::string upload_id = "partial-" + GenerateRandomHex(16);
  const Buffer buffer(kChunkSize);
  rpc::BlobHasher hasher;
  std::future<void> previous_call;  // Overlaps with reading the next chunk.
  for (uint64_t offset = 0;; offset += kChunkSize) {
    pb::UploadChunk chunk;
    chunk.set_upload_id(upload_id);
    chunk.set_offset(offset);
    const std::string_view data(buffer.data(), file.Read({buffer.data(), kChunkSize}));
    chunk.set_data(data.data(), data.size());
    hasher.Update(data);
    if (data.size() < kChunkSize) chunk.set_digest(hasher.Finish());
    const std::string digest = chunk.digest();

    if (previous_call.valid()) previous_call.get();
    if (offset == 0 && digest.empty()) RetainUpload(upload_id);
    previous_call = std::async(std::launch::async, [this, chunk = std::move(chunk)] {
      RetryDuringOutage(check_, [&] { coordinator_.Upload(chunk); });
    });
    if (digest.empty()) continue;
    previous_call.get();
    RetainUpload(digest);
    return digest;
  }
}

void Uploader::RetainUpload(const std::string& name) {
  const std::lock_guard lock(mutex_);
  uploads_.add_digests(name);
}

void Uploader::RenewUploads(const std::stop_token& stop) {
  while (SleepUnlessStopped(std::chrono::milliseconds(500), stop)) {
    std::unique_lock lock(mutex_);
    const pb::BlobList uploads = uploads_;
    lock.unlock();
    try {
      coordinator_.WithStopToken(stop).KeepUploads(uploads);
    } catch (const Error&) {
      continue;  // If an upload expires as a result, the submission fails.
    }
  }
}

}  // namespace faro::client
