#include "common/fs/local_file_system.h"

#include <sys/stat.h>

#include "common/base/directory.h"
#include "common/base/durable_file.h"
#include "common/base/error.h"
#include "common/base/progress.h"
#include "common/fs/local_listing.h"

namespace faro {
namespace {

class FileSource : public Source {
 public:
  FileSource(InputFile listed_file, uint64_t offset)
      : listed_file_(std::move(listed_file)), offset_(offset) {
    CheckUnchanged();
    file_ = File::Open(listed_file_.path);
  }

  size_t Read(std::span<char> into) override {
    const size_t count = file_.ReadAt(offset_, into);
    CheckUnchanged();
    offset_ += count;
    RecordProgress(count);
    return count;
  }

 private:
  void CheckUnchanged() const {
    // A replacement may have the same size and mtime, but not the same inode and ctime.
    const bool has_identity = listed_file_.modified_ns && listed_file_.identity != 0;
    if (has_identity && IsLocallyReadable(listed_file_)) return;
    struct stat status{};
    const bool exists = stat(listed_file_.path.c_str(), &status) == 0;
    if (!exists && errno != ENOENT) throw MakeSystemError("examine", listed_file_.path);
    if (!exists || has_identity || static_cast<uint64_t>(status.st_size) != listed_file_.size ||
        (listed_file_.modified_ns && GetModifiedNanoseconds(status) != listed_file_.modified_ns)) {
      throw Error(ErrorKind::kBadInput, "{}: the file {} after the job was submitted",
                  listed_file_.name, exists ? "changed" : "disappeared");
    }
  }

  InputFile listed_file_;
  uint64_t offset_;
  File file_;
};

class TransientSink : public Sink {
 public:
  explicit TransientSink(const fs::path& path) : file_(File::Create(path)) {}

  void Write(std::string_view bytes) override {
    file_.Write(bytes);
    size_ += bytes.size();
    RecordProgress();
  }

  uint64_t Finish() override {
    version_ = GetFileVersion(file_);
    file_.Close();
    return size_;
  }

  uint64_t file_version() const override { return version_; }

 private:
  File file_;
  uint64_t size_ = 0;
  uint64_t version_ = 0;
};

class DurableSink : public Sink {
 public:
  explicit DurableSink(const fs::path& path) : file_(File::Create(path)) {}

  void Write(std::string_view bytes) override {
    file_.Write(bytes);
    size_ += bytes.size();
    RecordProgress();
  }

  uint64_t Finish() override {
    version_ = file_.Finish();
    return size_;
  }

  uint64_t file_version() const override { return version_; }

 private:
  DurableFile file_;
  uint64_t size_ = 0;
  uint64_t version_ = 0;
};

}  // namespace

std::vector<InputFile> LocalFileSystem::List(const std::string& pattern, const ListRules& rules) {
  return ListLocalFiles(options_.working_directory, pattern, rules);
}

std::unique_ptr<Source> LocalFileSystem::Open(const InputFile& file, uint64_t offset) {
  return std::make_unique<FileSource>(file, offset);
}

std::unique_ptr<Sink> LocalFileSystem::Create(const std::string& path) {
  const fs::path directory = fs::path(path).parent_path();
  MakeDirectory(directory);
  if (options_.transient) return std::make_unique<TransientSink>(path);
  unsynced_directories_.insert(directory);
  return std::make_unique<DurableSink>(path);
}

void LocalFileSystem::SyncNames() {
  for (const fs::path& directory : std::exchange(unsynced_directories_, {}))
    SyncDirectory(directory);
}

}  // namespace faro
