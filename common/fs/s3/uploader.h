#pragma once

#include <deque>
#include <functional>
#include <future>
#include <map>
#include <thread>
#include <vector>

#include "common/fs/streams.h"

namespace faro::s3 {

// A multipart upload. The object appears only if the coordinator completes it.
struct Upload {
  std::string url;
  std::string id;
  std::vector<std::string> etags;  // The ETags of the uploaded parts.
};

// Uploads one task's files, several parts at a time, while the task continues. Not thread-safe.
class Uploader {
 public:
  // Starts the upload of the output file `name`. Called from several threads.
  using BeginUploadFunction = std::function<Upload(const std::string& name)>;

  Uploader(BeginUploadFunction begin, std::stop_token stop)
      : begin_(std::move(begin)), stop_(std::move(stop)) {}
  Uploader(const Uploader&) = delete;
  Uploader& operator=(const Uploader&) = delete;
  ~Uploader();

  // Creates a sink for the file `name`. If a part fails, a later call on a sink or on the Uploader
  // throws its error.
  std::unique_ptr<Sink> Create(const std::string& name);
  // Waits for every part, and returns the files' uploads by name.
  std::map<std::string, Upload> Finish();

 private:
  class FileSink;
  struct OutputFile {
    std::shared_future<Upload> upload_future;  // Deferred until the first part needs the upload.
    size_t part_count = 0;
    std::vector<std::string> etags;  // The ETags of the completed parts.
  };
  struct Part {
    OutputFile* file;
    size_t size;
    std::shared_future<std::string> etag;
    std::jthread thread;
  };

  void SendPart(OutputFile& file, std::string bytes);
  void WaitForOldestPart();

  const BeginUploadFunction begin_;
  const std::stop_token stop_;
  std::map<std::string, OutputFile> files_;
  std::deque<Part> in_flight_parts_;
  size_t in_flight_bytes_ = 0;
};

}  // namespace faro::s3
