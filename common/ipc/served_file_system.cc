#include "common/ipc/served_file_system.h"

#include <algorithm>

#include "common/base/bytes.h"
#include "common/base/error.h"
#include "common/base/file.h"
#include "common/ipc/proto_conversions.h"

namespace faro {
namespace {

using RequestHandler = ServedFileSystem::RequestHandler;

// Requests blocks of doubling size, so that a short read is cheap and a long one needs few round
// trips.
class ServedSource : public Source {
 public:
  ServedSource(const RequestHandler& send_request, const InputFile& file, uint64_t offset)
      : send_request_(send_request) {
    *request_.mutable_read()->mutable_file() = ToProto(file);
    request_.mutable_read()->set_offset(offset);
  }

  size_t Read(std::span<char> into) override {
    pb::StorageRequest::Read& read = *request_.mutable_read();
    if (unread_.empty() && read.offset() < read.file().size()) {
      const uint64_t block_size = std::clamp<uint64_t>(
          std::max<uint64_t>(2 * read.length(), into.size()), 128 * kKiB, kMaxServedRead);
      read.set_length(std::min<uint64_t>(block_size, read.file().size() - read.offset()));
      unread_ = block_ = send_request_(request_);
      if (block_.size() != read.length()) {
        throw Error(ErrorKind::kHost, "{}: a read returned {} bytes; expected {}",
                    read.file().name(), block_.size(), read.length());
      }
      read.set_offset(read.offset() + read.length());
    }
    const size_t count = unread_.copy(into.data(), into.size());
    unread_.remove_prefix(count);
    return count;
  }

 private:
  const RequestHandler& send_request_;
  pb::StorageRequest request_;
  std::string block_;
  std::string_view unread_;
};

class ServedSink : public Sink {
 public:
  ServedSink(const RequestHandler& send_request, const std::string& name)
      : send_request_(send_request) {
    write_.set_name(name);
  }

  void Write(std::string_view bytes) override {
    while (!bytes.empty()) {
      const std::string_view chunk = bytes.substr(0, kMiB - write_.data().size());
      write_.mutable_data()->append(chunk);
      bytes.remove_prefix(chunk.size());
      if (write_.data().size() == kMiB) SendChunk();
    }
  }

  uint64_t Finish() override {
    write_.set_last(true);
    SendChunk();
    return write_.offset();
  }

 private:
  void SendChunk() {
    send_request_(request_);
    write_.set_offset(write_.offset() + write_.data().size());
    write_.clear_data();
  }

  const RequestHandler& send_request_;
  pb::StorageRequest request_;
  pb::StorageRequest::Write& write_ = *request_.mutable_write();
};

}  // namespace

std::vector<InputFile> ServedFileSystem::List(const std::string& pattern,
                                              const ListRules& /*rules*/) {
  throw Error(ErrorKind::kInternal, "a task cannot list {}", pattern);
}

std::unique_ptr<Source> ServedFileSystem::Open(const InputFile& file, uint64_t offset) {
  return std::make_unique<ServedSource>(send_request_, file, offset);
}

std::unique_ptr<Sink> ServedFileSystem::Create(const std::string& path) {
  return std::make_unique<ServedSink>(send_request_, fs::path(path).filename());
}

std::string ServeRead(FileSystem& files, const InputFile& file, uint64_t offset, uint32_t length) {
  if (length > kMaxServedRead)
    throw Error(ErrorKind::kBadInput, "a read of {} bytes is too large; the limit is {}", length,
                kMaxServedRead);
  std::string data(length, '\0');
  data.resize(files.Open(file, offset)->Read(data));
  return data;
}

}  // namespace faro
