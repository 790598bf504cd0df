#include "common/fs/s3/uploader.h"

#include "common/fs/s3/client.h"

namespace faro::s3 {
namespace {

constexpr size_t kMaxInFlightBytes = 2 * kPartSize;
constexpr size_t kMaxInFlightParts = 16;

}  // namespace

class Uploader::FileSink final : public Sink {
 public:
  FileSink(Uploader& uploader, OutputFile& file) : uploader_(uploader), file_(file) {}

  void Write(std::string_view bytes) override {
    size_ += bytes.size();
    while (!bytes.empty()) {
      if (!unsent_.empty()) unsent_.reserve(kPartSize);
      const std::string_view chunk = bytes.substr(0, kPartSize - unsent_.size());
      unsent_ += chunk;
      bytes.remove_prefix(chunk.size());
      if (unsent_.size() == kPartSize) uploader_.SendPart(file_, std::exchange(unsent_, {}));
    }
  }

  uint64_t Finish() override {
    if (!unsent_.empty() || size_ == 0) uploader_.SendPart(file_, std::move(unsent_));
    return size_;
  }

 private:
  Uploader& uploader_;
  OutputFile& file_;
  std::string unsent_;
  uint64_t size_ = 0;
};

Uploader::~Uploader() {
  for (Part& part : in_flight_parts_) part.thread.request_stop();
}

std::unique_ptr<Sink> Uploader::Create(const std::string& name) {
  const auto [file, is_new] = files_.try_emplace(name);
  if (!is_new) throw Error(ErrorKind::kBadInput, "the result would have two files named {}", name);
  file->second.upload_future = std::async(std::launch::deferred, begin_, name);
  return std::make_unique<FileSink>(*this, file->second);
}

std::map<std::string, Upload> Uploader::Finish() {
  while (!in_flight_parts_.empty()) WaitForOldestPart();
  std::map<std::string, Upload> uploads;
  for (auto& [name, file] : files_) {
    uploads[name] = file.upload_future.get();
    uploads[name].etags = std::move(file.etags);
  }
  return uploads;
}

void Uploader::SendPart(OutputFile& file, std::string bytes) {
  const size_t size = bytes.size();
  while (in_flight_parts_.size() == kMaxInFlightParts ||
         in_flight_bytes_ + size > kMaxInFlightBytes)
    WaitForOldestPart();
  std::packaged_task send([upload_future = file.upload_future, part_number = ++file.part_count,
                           bytes = std::move(bytes)](std::stop_token stop) {
    const Upload& upload = upload_future.get();
    return Client(std::move(stop)).UploadPart(upload.url, upload.id, part_number, bytes);
  });
  std::shared_future<std::string> etag = send.get_future();
  in_flight_parts_.push_back({&file, size, std::move(etag), std::jthread(std::move(send))});
  in_flight_bytes_ += size;
}

// A failed part remains queued, so that a job that ignores the error still cannot finish.
void Uploader::WaitForOldestPart() {
  Part& part = in_flight_parts_.front();
  {
    const std::stop_callback on_stop(stop_, [&] { part.thread.request_stop(); });
    part.file->etags.push_back(part.etag.get());
  }
  in_flight_bytes_ -= part.size;
  in_flight_parts_.pop_front();
}

}  // namespace faro::s3
