#include "coordinator/cluster/cluster.h"

#include "common/base/directory.h"
#include "common/base/hook.h"
#include "common/base/ids.h"
#include "common/base/text.h"
#include "common/base/wait.h"
#include "common/fs/local_file_system.h"
#include "common/fs/s3/s3_file_system.h"
#include "coordinator/output/committers.h"

namespace faro::coordinator {
namespace {

std::jthread StartPeriodicThread(std::chrono::milliseconds interval, std::function<void()> work) {
  return std::jthread([interval, work = std::move(work)](const std::stop_token& stop) {
    while (SleepUnlessStopped(interval, stop)) work();
  });
}

}  // namespace

Cluster::Cluster(Options settings)
    : options(std::move(settings)),
      uploads(fs::absolute(options.state) / "uploads", !options.is_private),
      spool(fs::absolute(options.state) / "outputs"),
      garbage_collector({uploads.directory(), spool}, options.file_retention),
      journal_writer(options.is_private ? "" : options.state / "journal.sqlite"),
      dispatcher(options, sessions, journal_writer, background,
                 [this](const std::shared_ptr<JobRecord>& job, const pb::JobStatus& status) {
                   background.Run([this, job, status] { jobs.FinalizeJob(*job, status); });
                 }),
      jobs(options, dispatcher, journal_writer) {
  // Both hold users' rows, and --state may name an existing directory that others can read.
  for (const fs::path& directory : {uploads.directory(), spool}) {
    MakeDirectory(directory, 0700);
    fs::permissions(directory, fs::perms::owner_all);
  }
  try {
    jobs.ResumeJobs();
  } catch (...) {
    ShutDown();
    throw;
  }
  background.Run([this] { jobs.RunPendingCleanups(); });
  tick_thread_ = StartPeriodicThread(std::chrono::milliseconds(100), [this] {
    dispatcher.Tick();
    background.StartQueued();
  });
  // A private cluster removes all its files when it exits.
  if (!options.is_private)
    garbage_collection_thread_ =
        StartPeriodicThread(std::chrono::seconds(1), [this] { CollectGarbage(); });
}

Cluster::~Cluster() { ShutDown(); }

void Cluster::ShutDown() {
  Stop();
  tick_thread_ = {};
  garbage_collection_thread_ = {};
  // The components call each other from these threads, so all must be idle before any is destroyed.
  journal_writer.Call([](Journal&) {});
  background.Wait();
}

void Cluster::Stop() {
  jobs.Stop();
  dispatcher.Stop();
}

void Cluster::AddUploadChunk(const pb::UploadChunk& chunk) {
  TouchUpload(chunk.upload_id());
  if (!chunk.digest().empty()) TouchUpload(chunk.digest());
  try {
    if (chunk.offset() + chunk.data().size() > options.max_upload) {
      throw Error(ErrorKind::kBadInput,
                  "an upload is larger than {}, the coordinator's --max-upload; give large input "
                  "as a file, not through a pipe",
                  FormatSize(options.max_upload));
    }
    uploads.AddChunk(chunk.upload_id(), chunk.offset(), chunk.data(), chunk.digest());
  } catch (const std::exception&) {
    RemoveTree(uploads.GetBlobPath(chunk.upload_id()));
    throw;
  }
  RunTestHook("upload-reply");
}

void Cluster::TouchUpload(const std::string& digest) {
  garbage_collector.RecordUse(uploads.GetBlobPath(digest));
}

pb::JobStatus Cluster::Submit(const pb::JobSpec& spec) {
  return jobs.Submit(spec.id(),
                     [&](const std::stop_token& stop) { return BuildJobPlan(spec, stop); });
}

fs::path Cluster::GetSpooledOutputPath(const JobId& id) const { return spool / ValidateId(id); }

pb::JobPlan Cluster::BuildJobPlan(const pb::JobSpec& spec, const std::stop_token& stop) {
  const Capacity capacity = sessions.ComputeCapacity();
  RunTestHook("plan");
  const auto get_upload_path = [this](const std::string& digest) -> std::string {
    const fs::path path = uploads.GetBlobPath(digest);
    if (!fs::exists(path))
      throw Error(ErrorKind::kNotFound, "the job refers to an unknown upload {}",
                  QuoteText(digest));
    return path;
  };
  for (const std::string& digest : ListUploadDigests(spec)) get_upload_path(digest);

  LocalFileSystem local({.working_directory = spec.working_directory()});
  s3::S3FileSystem s3(stop);
  SchemeFileSystem files(local, s3);
  pb::JobPlan plan = PlanJob(spec, {capacity, files, GetCommitter(spec.output()), spool,
                                    get_upload_path, stop, options.is_private});
  if (const std::string warning = FormatScratchWarning(plan, capacity); !warning.empty()) {
    plan.mutable_spec()->mutable_description()->add_notes(warning);
  }
  return plan;
}

void Cluster::CollectGarbage() {
  jobs.RemoveExpiredJobs();
  std::set<fs::path> in_use;
  for (const auto& job : jobs.ListUnfinishedJobs()) {
    in_use.insert({spool / fs::path(job->plan.staging()).filename(), spool / job->id()});
    for (const std::string& digest : ListUploadDigests(job->plan.spec()))
      in_use.insert(uploads.GetBlobPath(digest));
  }
  garbage_collector.RemoveExpiredEntries(in_use);
}

}  // namespace faro::coordinator
