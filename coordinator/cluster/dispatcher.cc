#include "coordinator/cluster/dispatcher.h"

#include <absl/container/flat_hash_map.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "common/base/error.h"
#include "common/base/ids.h"
#include "common/base/machine.h"
#include "common/base/text.h"
#include "coordinator/cluster/reports.h"

namespace faro::coordinator {
namespace {

using namespace std::chrono_literals;

constexpr size_t kLocationsPerReply = 10'000;
// Each reply costs the reducer one call to every worker that it names. So until the last runs are
// registered, new locations are batched for this long.
constexpr auto kLocationBatchInterval = 2s;

// Each coordinator numbers its attempts in a range of its own, so no id is ever reused.
AttemptId AllocateAttemptIdRange(Journal& journal) {
  constexpr AttemptId kAttemptsPerEpoch = 1'000'000'000;
  return journal.AllocateEpoch() * kAttemptsPerEpoch + 1;
}

const char* FormatWorkerState(const Scheduler::WorkerLoad& load) {
  if (load.draining) return "draining";
  return load.excluded ? "set-aside" : "active";
}

std::string FormatWaitReason(Scheduler::WaitReason reason, uint32_t max_slots) {
  switch (reason) {
    case Scheduler::WaitReason::kForWorkerToJoin:
      return "for a worker to join the cluster";
    case Scheduler::WaitReason::kForWorkerToReconnect:
      return "for a worker that has its tasks or their output to return";
    case Scheduler::WaitReason::kAtSlotLimit:
      return fmt::format("for one of its own tasks to end, since it has --max-slots {}", max_slots);
    case Scheduler::WaitReason::kBehindOtherJobs:
      return "for a slot, while other jobs hold all that it can use";
    case Scheduler::WaitReason::kNone:
      break;
  }
  return "";
}

pb::MapOutputLocations BuildLocationsByWorker(const std::vector<Scheduler::Location>& locations) {
  pb::MapOutputLocations reply;
  absl::flat_hash_map<std::string_view, pb::MapOutputLocations::Source*> sources;
  for (const Scheduler::Location& location : locations) {
    pb::MapOutputLocations::Source*& source = sources[location.worker];
    if (source == nullptr) {
      source = reply.add_sources();
      source->set_worker(std::string(location.worker));
      source->set_address(std::string(location.address));
    }
    source->add_maps(location.output.map);
    source->add_map_attempts(location.output.attempt);
  }
  return reply;
}

// Builds the reply format that workers of earlier releases expect.
pb::MapOutputLocations BuildFlatLocations(const std::vector<Scheduler::Location>& locations) {
  pb::MapOutputLocations reply;
  for (const Scheduler::Location& location : locations) {
    pb::MapOutputLocation& entry = *reply.add_locations();
    entry.set_map(location.output.map);
    entry.set_map_attempt(location.output.attempt);
    entry.set_worker(std::string(location.worker));
    entry.set_address(std::string(location.address));
  }
  return reply;
}

}  // namespace

Dispatcher::Dispatcher(const Options& options, Sessions& sessions, JournalWriter& journal_writer,
                       BackgroundRunner& background,
                       std::function<void(std::shared_ptr<JobRecord>, pb::JobStatus)> on_end)
    : options_(options),
      sessions_(sessions),
      journal_writer_(journal_writer),
      scheduler_(options.policy, journal_writer.Call(AllocateAttemptIdRange)),
      executor_(sessions, journal_writer, background,
                {.on_end = std::move(on_end),
                 .on_journal_failure =
                     [this](const JobId& id, const std::string& cause) {
                       AbortJob(id, pb::JobStatus::FAILED, cause);
                     }},
                options.is_private) {}

void Dispatcher::Stop() {
  const std::lock_guard lock(mutex_);
  stopping_ = true;
  while (options_.is_private && !executor_.jobs().empty()) {
    AbortJobLocked(JobId(executor_.jobs().begin()->first), pb::JobStatus::CANCELLED, "");
  }
  sessions_.EndAll();
  shuffle_completed_.notify_all();
}

void Dispatcher::Tick() {
  const std::lock_guard lock(mutex_);
  ApplyEvent(coordinator::Tick{});
}

void Dispatcher::StartJob(const std::shared_ptr<JobRecord>& job) {
  const std::lock_guard lock(mutex_);
  executor_.AddJob(job);
  ApplyEvent(job->BuildSubmittedEvent());
  if (stopping_ && options_.is_private) AbortJobLocked(job->id(), pb::JobStatus::CANCELLED, "");
}

void Dispatcher::RejectJob(const std::shared_ptr<JobRecord>& job, const std::string& error) {
  const std::lock_guard lock(mutex_);
  executor_.AddJob(job);
  executor_.EndJob(job->id(), pb::JobStatus::FAILED, error);
}

void Dispatcher::AbortJob(const JobId& id, pb::JobStatus::State state, const std::string& error) {
  const std::lock_guard lock(mutex_);
  AbortJobLocked(id, state, error);
}

void Dispatcher::CancelJob(const std::shared_ptr<JobRecord>& job) {
  std::unique_lock lock(mutex_);
  if (!executor_.jobs().contains(job->id())) return;
  pb::JobStatus status = GetJobStatusLocked(*job);
  status.set_state(pb::JobStatus::CANCELLED);
  status.clear_waiting();
  status.set_ended_unix_ms(GetUnixMilliseconds());
  // Queued under the lock, so that a job which completes concurrently sees the cancellation before
  // it publishes.
  std::future<void> recorded = journal_writer_.Enqueue([job, status](Journal& journal) {
    journal.EndJob(status, {});
    job->journal_state.cancelled = true;
  });
  lock.unlock();
  recorded.get();
  AbortJob(job->id(), pb::JobStatus::CANCELLED, "");
}

pb::JobStatus Dispatcher::GetJobStatus(const JobRecord& job) {
  const std::lock_guard lock(mutex_);
  return GetJobStatusLocked(job);
}

pb::JobDetail Dispatcher::GetJobDetail(const JobRecord& job) {
  const std::lock_guard lock(mutex_);
  return job.GetDetail();
}

std::vector<pb::AttemptRecord> Dispatcher::GetLiveLogs(const JobRecord& job, AttemptId after,
                                                       size_t max_count) {
  const std::lock_guard lock(mutex_);
  return executor_.GetLiveLogs(job, after, max_count);
}

std::map<pb::AttemptStatus::Outcome, uint64_t> Dispatcher::GetEndedAttemptCounts() {
  const std::lock_guard lock(mutex_);
  return executor_.attempts_ended();
}

std::shared_ptr<Sessions::Session> Dispatcher::RegisterWorker(const pb::JoinRequest& request) {
  if (request.protocol() < rpc::kFirstClusterProtocol ||
      request.protocol() > rpc::kClusterProtocol) {
    throw Error(ErrorKind::kBadInput, "unsupported worker protocol version {}; expected {} to {}",
                request.protocol(), rpc::kFirstClusterProtocol, rpc::kClusterProtocol);
  }
  if (request.slots() == 0)
    throw Error(ErrorKind::kBadInput, "invalid worker slot count 0; expected at least 1");
  const WorkerId worker = ValidateId(request.worker());

  const std::lock_guard lock(mutex_);
  if (stopping_) throw Error(ErrorKind::kUnavailable, "the coordinator is shutting down");
  pb::Welcome welcome;
  welcome.set_heartbeat_ms(std::clamp<Time>(options_.policy.lease / 10, 10ms, 250ms).count());
  for (const auto& [id, job] : executor_.jobs()) welcome.add_running_jobs(id);
  WorkerJoined event{worker,
                     request.address(),
                     request.slots(),
                     {request.map_outputs().begin(), request.map_outputs().end()}};
  event.draining = request.draining();
  for (const pb::RunningAttempt& running_attempt : request.attempts()) {
    const std::optional<AttemptInfo> live = scheduler_.FindAttempt(running_attempt.attempt());
    if (!live || live->worker != worker || live->job != running_attempt.job()) continue;
    // If the scheduler ends the attempt anyway, the next command stops it.
    welcome.add_adopted(live->id);
    event.attempts.push_back({live->id, running_attempt.has_slot()});
  }
  auto session = sessions_.Open(request, std::move(welcome));
  spdlog::info("worker={} joined from {} with {}", worker, EscapeToSingleLine(request.host()),
               FormatQuantity(request.slots(), "slot"));
  ApplyEvent(event);
  return session;
}

void Dispatcher::Disconnect(const Sessions::Session& session) {
  const std::lock_guard lock(mutex_);
  if (sessions_.HasEnded(session)) return;
  const WorkerId& worker = session.worker.worker();
  spdlog::warn("worker={} disconnected", worker);
  ApplyEvent(WorkerDisconnected{worker});
  sessions_.End(worker, "disconnected");
}

void Dispatcher::HandleHeartbeat(const pb::Heartbeat& heartbeat) {
  const std::lock_guard lock(mutex_);
  WorkerHeartbeat event{.worker = sessions_.RecordHeartbeat(heartbeat),
                        .draining = heartbeat.draining()};
  event.reports_fetch_progress =
      sessions_.Find(event.worker)->worker.protocol() > rpc::kFirstClusterProtocol;
  for (const auto& [attempt, progress] : heartbeat.attempts()) {
    event.attempts.push_back({attempt, progress.steps()});
    if (const auto live = scheduler_.FindAttempt(attempt))
      executor_.jobs().at(live->job)->timeline.UpdateProgress(attempt, progress);
  }
  for (const auto& [attempt, tail] : heartbeat.logs()) {
    if (scheduler_.FindAttempt(attempt)) executor_.AppendLogTail(attempt, tail);
  }
  ApplyEvent(event);
}

void Dispatcher::HandleReport(const pb::AttemptReport& report,
                              const std::function<bool(const std::string&)>& probe_worker) {
  const pb::FetchFailure& failure = report.fetch_failure();
  bool source_reachable = false;
  if (failure.unreachable() && !failure.outputs().empty()) {
    const auto source = sessions_.Find(failure.outputs(0).worker());
    source_reachable = source && probe_worker(source->worker.address());
  }
  journal_writer_.WaitForQueueCapacity();

  const std::lock_guard lock(mutex_);
  sessions_.GetWorkerId(report.session());
  const std::optional<AttemptInfo> live = scheduler_.FindAttempt(report.attempt());
  if (live && report.has_fetch_failure()) {
    spdlog::warn("job={} task={}.{} attempt={} could not fetch: {}", live->job, live->task.stage,
                 live->task.index, live->id, EscapeToSingleLine(failure.message()));
  }
  Event event = ConvertReportToEvent(report, source_reachable);
  if (auto* const success = std::get_if<AttemptSucceeded>(&event); success != nullptr && live) {
    success->new_graph =
        executor_.jobs().at(live->job)->ComputeGraphAfterCommit(live->task, report.result());
  }
  ApplyEvent(event, &report);
}

pb::WorkerList Dispatcher::ListWorkers() {
  const std::lock_guard lock(mutex_);
  pb::WorkerList list = sessions_.ListWorkers();
  for (pb::WorkerStatus& worker : *list.mutable_workers()) {
    const Scheduler::WorkerLoad load = scheduler_.GetWorkerLoad(worker.id());
    worker.set_state(FormatWorkerState(load));
    worker.set_busy_slots(load.busy_slots);
  }
  return list;
}

void Dispatcher::DrainWorker(const WorkerId& worker) {
  const std::lock_guard lock(mutex_);
  if (!sessions_.Find(worker))
    throw Error(ErrorKind::kNotFound, "no worker {} is connected", QuoteText(worker));
  spdlog::info("worker={} drain requested", worker);
  pb::Command command;
  command.mutable_drain();
  sessions_.Send(worker, std::move(command));
  ApplyEvent(WorkerHeartbeat{.worker = worker, .draining = true});
}

pb::MapOutputLocations Dispatcher::LocateMapOutputs(const pb::LocateRequest& request) {
  std::unique_lock lock(mutex_);
  uint64_t cursor = request.cursor();
  std::vector<Scheduler::Location> locations;
  const auto deadline = std::chrono::steady_clock::now() + kLocationBatchInterval;
  shuffle_completed_.wait_until(lock, deadline, [&] {
    GetLiveAttempt(request.session(), request.attempt());
    const bool is_due = std::chrono::steady_clock::now() >= deadline;
    if (is_due || scheduler_.CanLocateAll(request.attempt()))
      locations = scheduler_.LocateMapOutputs(request.attempt(), cursor, kLocationsPerReply);
    return !locations.empty();
  });

  pb::MapOutputLocations reply =
      request.by_worker() ? BuildLocationsByWorker(locations) : BuildFlatLocations(locations);
  reply.set_cursor(cursor);
  return reply;
}

std::shared_ptr<const JobRecord> Dispatcher::GetAttemptJob(const std::string& session,
                                                           AttemptId attempt) {
  const std::lock_guard lock(mutex_);
  return executor_.jobs().at(GetLiveAttempt(session, attempt).job);
}

std::shared_ptr<const pb::Task> Dispatcher::GetLargeTask(const std::string& session,
                                                         AttemptId attempt) {
  const std::lock_guard lock(mutex_);
  auto task = executor_.FindLargeTask(GetLiveAttempt(session, attempt).id);
  if (!task)
    throw Error(ErrorKind::kBadInput,
                "attempt {} already received its complete task in its assignment", attempt);
  return task;
}

pb::UploadReply Dispatcher::BeginUpload(const pb::UploadRequest& request) {
  const auto job = GetAttemptJob(request.session(), request.attempt());
  // No part is sent before the upload id is journaled, so a crash in between leaves an empty
  // upload.
  const PendingUpload upload = job->committer.BeginUpload(job->plan, request.name());
  try {
    std::unique_lock lock(mutex_);
    if (!executor_.jobs().contains(job->id()))
      throw Error(ErrorKind::kNotFound, "job {} has ended", job->id());
    auto recorded =
        journal_writer_.Enqueue([&](Journal& journal) { journal.AddUpload(job->id(), upload); });
    lock.unlock();
    recorded.get();
  } catch (const Error&) {
    job->committer.AbortUpload(upload);  // The job's cleanup has no record of this upload.
    throw;
  }
  pb::UploadReply reply;
  reply.set_url(upload.url);
  reply.set_upload(upload.id);
  return reply;
}

void Dispatcher::ApplyEvent(const Event& event, const pb::AttemptReport* report) {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  const uint64_t completed_shuffle_count = scheduler_.CountCompletedShuffles();
  const std::vector<Action> actions = scheduler_.Step(event, std::chrono::duration_cast<Time>(now));
  for (const auto& [id, cause] : executor_.Execute(actions, report)) {
    AbortJobLocked(id, pb::JobStatus::FAILED, cause);
  }
  if (scheduler_.CountCompletedShuffles() != completed_shuffle_count)
    shuffle_completed_.notify_all();
}

void Dispatcher::AbortJobLocked(const JobId& id, pb::JobStatus::State state,
                                const std::string& error) {
  if (!executor_.jobs().contains(id)) return;
  ApplyEvent(JobAborted{id});
  executor_.EndJob(id, state, error);
}

pb::JobStatus Dispatcher::GetJobStatusLocked(const JobRecord& job) const {
  if (!executor_.jobs().contains(job.id())) return job.GetStatus();
  pb::JobStatus status =
      job.GetStatus([&](StageId stage) { return scheduler_.CountCommittedTasks(job.id(), stage); });
  status.set_waiting(FormatWaitReason(scheduler_.GetWaitReason(job.id()), status.max_slots()));
  return status;
}

AttemptInfo Dispatcher::GetLiveAttempt(const std::string& session, AttemptId attempt) const {
  const WorkerId worker = sessions_.GetWorkerId(session);
  const std::optional<AttemptInfo> found = scheduler_.FindAttempt(attempt);
  if (!found || found->worker != worker)
    throw Error(ErrorKind::kNotFound, "attempt {} has ended", attempt);
  return *found;
}

}  // namespace faro::coordinator
