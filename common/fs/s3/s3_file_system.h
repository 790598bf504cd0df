#pragma once

#include "common/fs/file_system.h"
#include "common/fs/s3/read_ahead.h"
#include "common/fs/s3/uploader.h"

namespace faro::s3 {

// Exposes S3 objects as files, where a directory is a key prefix that ends before a slash.
// Credentials are fetched only on first use. Not thread-safe.
class S3FileSystem final : public FileSystem {
 public:
  // `expected` lists the ranges that will probably be read, in read order.
  explicit S3FileSystem(const std::stop_token& stop, std::vector<Range> expected = {},
                        Uploader::BeginUploadFunction begin_upload = {})
      : stop_(stop), reader_(std::move(expected), stop), uploader_(std::move(begin_upload), stop) {}

  std::vector<InputFile> List(const std::string& input_pattern, const ListRules& rules) override;
  std::unique_ptr<Source> Open(const InputFile& file, uint64_t offset) override;
  // The file's bytes are stored only after FinishUploads has returned.
  std::unique_ptr<Sink> Create(const std::string& path) override;

  // Returns the uploads of the files that were created, by name.
  std::map<std::string, Upload> FinishUploads() { return uploader_.Finish(); }

 private:
  std::stop_token stop_;
  ReadAhead reader_;
  Uploader uploader_;
};

}  // namespace faro::s3
