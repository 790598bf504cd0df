#include "common/output/part_joiner.h"

#include <algorithm>

#include "common/base/directory.h"
#include "common/base/hook.h"
#include "common/base/ids.h"
#include "common/output/result_files.h"
#include "common/output/staging.h"

namespace faro {

PartJoiner::PartJoiner(const pb::JobPlan& plan)
    : plan_(plan), thread_([this](const std::stop_token& stop) { Run(stop); }) {}

void PartJoiner::Add(const pb::TaskRecord& task_record) {
  const std::lock_guard lock(mutex_);
  pending_records_[task_record.index()] = task_record;
  added_.notify_one();
}

void PartJoiner::Finish(std::vector<pb::TaskRecord>& committed_tasks) {
  {
    const std::lock_guard lock(mutex_);
    is_input_complete_ = true;
    added_.notify_one();
  }
  thread_.join();
  if (failure_) std::rethrow_exception(failure_);
  const uint64_t version = joined_ ? joined_->Finish() : 0;

  for (pb::TaskRecord& task_record : committed_tasks) {
    const fs::path directory = GetAttemptPath(plan_, task_record.attempt());
    auto& files = *task_record.mutable_result()->mutable_files();
    const auto is_appended = [&](const pb::OutputFile& file) {
      return appended_.contains(directory / file.name());
    };
    files.erase(std::remove_if(files.begin(), files.end(), is_appended), files.end());
    for (pb::OutputFile& file : files) {
      if (directory / file.name() != joined_path_) continue;
      if (GetFileVersion(File::Open(joined_path_)) != version)
        VerifyConcatenation(joined_path_, parts_);
      file.set_size(joined_size_);
      file.clear_checksum();  // The checksum covers only the first part.
    }
  }
}

void PartJoiner::Stop() {
  thread_ = {};
  joined_.reset();
}

void PartJoiner::Run(const std::stop_token& stop) {
  try {
    for (uint32_t next_index = 0; !stop.stop_requested(); ++next_index) {
      std::unique_lock lock(mutex_);
      added_.wait(lock, stop,
                  [&] { return pending_records_.contains(next_index) || is_input_complete_; });
      const auto task_record = pending_records_.extract(next_index);
      if (!task_record) return;
      lock.unlock();
      AppendParts(task_record.mapped());
    }
  } catch (const std::exception&) {
    failure_ = std::current_exception();
  }
}

void PartJoiner::AppendParts(const pb::TaskRecord& task_record) {
  for (const pb::OutputFile& file : task_record.result().files()) {
    if (file.name().starts_with(kSideFilePrefix)) continue;
    const WrittenFile part{
        GetAttemptPath(plan_, task_record.attempt()) / ValidateFileName(file.name()), file};
    part.Verify();
    if (joined_) {
      joined_->AppendFile(part.path);
      RemoveTree(part.path);
      appended_.insert(part.path);
      RunTestHook("joined", file.name());
    } else {
      joined_.emplace(File::OpenToWrite(part.path, file.size()), file.size());
      joined_path_ = part.path;
    }
    joined_size_ += file.size();
    parts_.push_back(part);
  }
}

}  // namespace faro
