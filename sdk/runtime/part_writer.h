#pragma once

#include <memory>

#include "common/base/buffer.h"
#include "faro/output.h"
#include "sdk/runtime/task_context.h"

namespace faro::internal {

// An Output that writes files sequentially in the attempt's output directory.
class PartWriter final : public Output {
 public:
  // If `lazy` is true, the first file is created only if at least one byte is written to it.
  PartWriter(TaskContext& context, std::string name, std::string compression, bool lazy);

  void StartFile(std::string_view name) override;
  void AddExtension(std::string_view extension) override { name_ += extension; }
  // Makes the current file durable and lists it in the task's result.
  void Finish();

  uint64_t records() const { return records_; }
  uint64_t bytes() const { return bytes_; }

 private:
  void Flush(std::string_view more) override;
  void WriteToSink(std::string_view bytes);

  TaskContext& context_;
  std::string name_;
  std::string compression_;
  bool lazy_;
  pb::OutputFile report_;  // The report for the current file.
  std::unique_ptr<Sink> sink_;
  Buffer buffer_;
  uint64_t bytes_ = 0;
};

}  // namespace faro::internal
