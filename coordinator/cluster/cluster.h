#pragma once

#include <thread>

#include "common/rpc/blob_store.h"
#include "coordinator/cluster/registry.h"
#include "coordinator/jobs/garbage_collector.h"

namespace faro::coordinator {

// A running coordinator without its servers: its components, its files, and its timer threads.
class Cluster {
 public:
  // Resumes the jobs in the state directory, which the caller has locked.
  explicit Cluster(Options settings);
  ~Cluster();

  // Unblocks pending calls, and rejects new jobs. A private cluster also cancels its jobs.
  void Stop();

  // Idempotent, so that a client can repeat a chunk whose reply was lost.
  void AddUploadChunk(const pb::UploadChunk& chunk);
  // Restarts the retention period after which the unused upload `digest` is removed.
  void TouchUpload(const std::string& digest);

  pb::JobStatus Submit(const pb::JobSpec& spec);
  // The directory of a job whose output is for stdout.
  fs::path GetSpooledOutputPath(const JobId& id) const;

  const Options options;
  const rpc::BlobStore uploads;
  const fs::path spool;
  GarbageCollector garbage_collector;
  BackgroundRunner background;
  JournalWriter journal_writer;
  Sessions sessions;
  Dispatcher dispatcher;
  Registry jobs;

 private:
  pb::JobPlan BuildJobPlan(const pb::JobSpec& spec, const std::stop_token& stop);
  void CollectGarbage();
  void ShutDown();

  std::jthread tick_thread_;
  std::jthread garbage_collection_thread_;
};

}  // namespace faro::coordinator
