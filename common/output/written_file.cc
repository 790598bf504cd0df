#include "common/output/written_file.h"

#include <algorithm>

#include "common/base/buffer.h"
#include "common/base/bytes.h"
#include "common/base/checksum.h"
#include "common/base/durable_file.h"
#include "common/base/error.h"

namespace faro {
namespace {

class RecordingSink final : public Sink {
 public:
  RecordingSink(std::unique_ptr<Sink> sink, pb::OutputFile& report)
      : sink_(std::move(sink)), report_(report) {}

  void Write(std::string_view bytes) override {
    checksum_.Update(bytes);
    sink_->Write(bytes);
  }

  uint64_t Finish() override {
    report_.set_size(sink_->Finish());
    report_.set_checksum(checksum_.value());
    report_.set_version(sink_->file_version());
    return report_.size();
  }

 private:
  std::unique_ptr<Sink> sink_;
  pb::OutputFile& report_;
  Checksum checksum_;
};

Error MakeSizeError(const File& file, uint64_t expected_size) {
  return {ErrorKind::kHost, "{} is not the size that its task wrote: {} bytes, expected {}",
          file.name(), file.GetSize(), expected_size};
}

// Verifies the bytes of `file` that start at `offset` against the size and checksum in `report`.
void VerifyRange(const File& file, uint64_t offset, const pb::OutputFile& report) {
  const uint64_t end = offset + report.size();
  if (file.GetSize() < end) throw MakeSizeError(file, end);
  if (!report.has_checksum()) return;
  const Buffer buffer(kMiB);
  Checksum checksum;
  while (const size_t count =
             file.ReadAt(offset, {buffer.data(), std::min<uint64_t>(end - offset, kMiB)})) {
    checksum.Update({buffer.data(), count});
    offset += count;
  }
  if (checksum.value() != report.checksum()) {
    throw Error(
        ErrorKind::kHost,
        "{} does not hold the bytes that its task wrote: checksum {:016x}, expected {:016x}",
        file.name(), checksum.value(), report.checksum());
  }
}

// Returns the total size of `parts`.
uint64_t VerifyRanges(const File& file, std::span<const WrittenFile> parts) {
  uint64_t offset = 0;
  for (const WrittenFile& part : parts) {
    VerifyRange(file, offset, part.report);
    offset += part.report.size();
  }
  return offset;
}

}  // namespace

std::unique_ptr<Sink> RecordWrites(std::unique_ptr<Sink> sink, pb::OutputFile& report) {
  return std::make_unique<RecordingSink>(std::move(sink), report);
}

uint64_t WrittenFile::Verify() const {
  const File file = File::Open(path);
  const uint64_t version = GetFileVersion(file);
  if (file.GetSize() != report.size()) throw MakeSizeError(file, report.size());
  if (version != report.version()) VerifyRange(file, 0, report);
  return version;
}

void VerifyPrefix(const fs::path& path, std::span<const WrittenFile> parts) {
  VerifyRanges(File::Open(path), parts);
}

void VerifyConcatenation(const fs::path& path, std::span<const WrittenFile> parts) {
  const File file = File::Open(path);
  if (const uint64_t size = VerifyRanges(file, parts); file.GetSize() != size)
    throw MakeSizeError(file, size);
}

}  // namespace faro
