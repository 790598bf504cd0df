#include "coordinator/cluster/registry.h"

#include <absl/cleanup/cleanup.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "common/base/error.h"
#include "common/base/hook.h"
#include "common/base/machine.h"
#include "common/base/text.h"
#include "common/output/destination.h"
#include "common/rpc/wire.h"
#include "common/status/status_format.h"
#include "coordinator/cluster/finalizer.h"

namespace faro::coordinator {
namespace {

constexpr int kLogsPerPage = 16;
constexpr Time kMaxLongPollTime = std::chrono::minutes(1);

Error MakeShutdownError() { return {ErrorKind::kUnavailable, "the coordinator is shutting down"}; }

// A job that ran before counters were limited may have more counters than fit in a reply.
pb::JobStatus LimitStatusSize(pb::JobStatus status) {
  if (status.ByteSizeLong() > rpc::kMaxReplySize / 2) {
    status.add_notes(
        fmt::format("note: the job's {} counters are too many to show", status.counters_size()));
    status.clear_counters();
  }
  return status;
}

}  // namespace

void Registry::ResumeJobs() {
  for (Journal::StoredJob& stored : journal_writer_.Call(std::mem_fn(&Journal::Load))) {
    const JobId id = stored.status.id();
    std::shared_ptr<JobRecord> record;
    if (stored.plan && HasEnded(stored.status)) {
      pending_cleanups_.push_back(std::move(*stored.plan));
    } else if (stored.plan) {
      spdlog::info("job={} resumes with {}", id,
                   FormatQuantity(stored.task_records.size(), "finished task"));
      record = std::make_shared<JobRecord>(std::move(*stored.plan), stored.status,
                                           stored.task_records, stored.timeline);
    }
    std::unique_lock lock(mutex_);
    jobs_[id] = {std::move(stored.status), record};
    lock.unlock();
    if (!record) continue;
    RunTestHook("recover");
    std::vector<pb::TaskRecord> retained_attempts = std::move(stored.task_records);
    for (const pb::AttemptStatus* live : record->timeline.ListRunningAttempts())
      retained_attempts.emplace_back().set_attempt(live->attempt());
    PrepareAndStart(record, retained_attempts);
  }
}

void Registry::RunPendingCleanups() {
  for (const pb::JobPlan& plan : std::exchange(pending_cleanups_, {}))
    CleanUpEndedJob(plan, journal_writer_, stop_.get_token());
}

void Registry::Stop() {
  const std::lock_guard lock(mutex_);
  stop_.request_stop();
  changed_.notify_all();
}

pb::JobStatus Registry::Submit(const JobId& id, const Planner& plan) {
  const auto is_known = [&] {
    std::unique_lock lock(mutex_);
    return ContainsJob(id, lock);
  };
  if (is_known()) return GetJobStatus(id, {});
  pb::JobPlan planned;
  try {
    planned = PlanUnlessStopped(id, plan);
  } catch (const std::exception&) {
    if (!is_known()) throw;
    return GetJobStatus(id, {});  // A concurrent duplicate call has created the output.
  }
  const pb::JobStatus status = BuildInitialStatus(planned);
  const auto record = std::make_shared<JobRecord>(std::move(planned), status);
  if (ReserveJob(record, status)) AcceptJob(record, status);
  const std::lock_guard lock(mutex_);
  return BuildStatusLocked(GetJobLocked(id));
}

pb::JobPlan Registry::PlanUnlessStopped(const JobId& id, const Planner& plan) {
  std::stop_source planning;
  const std::stop_callback on_stop(stop_.get_token(), [&] { planning.request_stop(); });
  std::unique_lock lock(mutex_);
  const auto entry = being_planned_.emplace(id, planning);
  lock.unlock();
  const absl::Cleanup remove_entry = [&] {
    const std::lock_guard erase_lock(mutex_);
    being_planned_.erase(entry);
  };
  try {
    return plan(planning.get_token());
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kCancelled) throw;
    if (stop_.stop_requested()) throw MakeShutdownError();
    throw Error(ErrorKind::kBadInput, "job {} was cancelled while its input was being listed", id);
  }
}

bool Registry::ReserveJob(const std::shared_ptr<JobRecord>& record, const pb::JobStatus& status) {
  std::unique_lock lock(mutex_);
  if (ContainsJob(record->id(), lock)) return false;
  if (stop_.stop_requested()) throw MakeShutdownError();
  for (const auto& [id, other] : jobs_) {
    if (!other.record || !HaveOverlappingOutputs(other.record->plan, record->plan)) continue;
    const pb::JobSpec& spec = other.record->plan.spec();
    const std::string& side_output = spec.description().side_output();
    throw Error(ErrorKind::kBadInput, "{} is writing the output {}{}", id, spec.output(),
                side_output.empty() ? "" : ", and " + side_output);
  }
  jobs_[record->id()] = {.status = status, .record = record, .is_accepted = false};
  return true;
}

void Registry::AcceptJob(const std::shared_ptr<JobRecord>& record, const pb::JobStatus& status) {
  try {
    journal_writer_.Call([&](Journal& journal) { journal.AddJob(status, record->plan); });
  } catch (const std::exception&) {
    const std::lock_guard lock(mutex_);
    jobs_.erase(record->id());
    changed_.notify_all();
    throw;
  }
  spdlog::info("job={} submitted: {}", record->id(), EscapeToSingleLine(status.name()));
  PrepareAndStart(record, {});
  const std::lock_guard lock(mutex_);
  jobs_.at(record->id()).is_accepted = true;
  changed_.notify_all();
}

void Registry::PrepareAndStart(const std::shared_ptr<JobRecord>& record,
                               const std::vector<pb::TaskRecord>& retained_attempts) {
  try {
    RunTestHook("prepare");
    record->committer.Prepare(record->plan, retained_attempts);
  } catch (const std::exception& error) {
    return dispatcher_.RejectJob(record, fmt::format("on {}: {}", GetHostName(), error.what()));
  }
  dispatcher_.StartJob(record);
}

void Registry::FinalizeJob(const JobRecord& job, pb::JobStatus status) {
  const auto on_delay = [&](const std::string& cause) {
    spdlog::error("job={} cannot journal its final status: {}", job.id(), cause);
    const std::lock_guard lock(mutex_);
    jobs_.at(job.id()).delay_cause = cause;
  };
  const std::optional<pb::JobStatus> ended =
      FinalizeJobOutput(job, std::move(status), journal_writer_, stop_.get_token(), on_delay);
  if (!ended) return;
  spdlog::info("job={} {} {}", job.id(), pb::JobStatus::State_Name(ended->state()),
               EscapeToSingleLine(ended->error()));

  const std::lock_guard lock(mutex_);
  ++jobs_ended_[ended->state()];
  Job& entry = jobs_.at(job.id());
  entry.status = *ended;
  entry.record.reset();
  changed_.notify_all();
}

pb::JobStatus Registry::GetJobStatus(const JobId& id, Time timeout) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, std::min(timeout, kMaxLongPollTime),
                    [&] { return stop_.stop_requested() || !GetJobLocked(id).record; });
  if (stop_.stop_requested()) throw MakeShutdownError();
  return BuildStatusLocked(GetJobLocked(id));
}

pb::JobStatus Registry::Cancel(const JobId& id) {
  std::unique_lock lock(mutex_);
  for (auto [entry, end] = being_planned_.equal_range(id); entry != end; ++entry)
    entry->second.request_stop();
  lock.unlock();
  if (const std::shared_ptr<JobRecord> record = GetJobRecord(id)) dispatcher_.CancelJob(record);
  RunTestHook("cancel");
  for (;;) {
    if (pb::JobStatus status = GetJobStatus(id, kMaxLongPollTime); HasEnded(status)) return status;
  }
}

pb::JobDetail Registry::GetJobDetail(const JobId& id) {
  if (const std::shared_ptr<JobRecord> record = GetJobRecord(id))
    return dispatcher_.GetJobDetail(*record);
  return journal_writer_.Call([&](Journal& journal) { return journal.ReadDetail(id); });
}

std::vector<pb::AttemptRecord> Registry::ReadLogPage(const JobId& id, AttemptId after,
                                                     bool only_failed) {
  GetJobRecord(id);  // Throws if the job is unknown.
  return journal_writer_.Call(
      [&](Journal& journal) { return journal.ListAttempts(id, after, only_failed, kLogsPerPage); });
}

void Registry::ReadLogs(const pb::LogsRequest& request,
                        const std::function<void(const pb::AttemptRecord&)>& consume_record) {
  const JobId& id = request.id();
  const std::shared_ptr<JobRecord> record = GetJobRecord(id);
  const bool is_insertion_order = request.has_after_position();
  const auto read_page_after = [&](uint64_t after) {
    if (!is_insertion_order) return ReadLogPage(id, after, false);
    return journal_writer_.Call([&](Journal& journal) {
      return journal.ListAttemptsInInsertionOrder(id, after, kLogsPerPage);
    });
  };
  for (auto page = read_page_after(request.after_position()); !page.empty();
       page =
           read_page_after(is_insertion_order ? page.back().position() : page.back().attempt())) {
    std::ranges::for_each(page, consume_record);
  }
  if (!record || !request.with_running()) return;
  for (auto page = dispatcher_.GetLiveLogs(*record, 0, kLogsPerPage); !page.empty();
       page = dispatcher_.GetLiveLogs(*record, page.back().attempt(), kLogsPerPage)) {
    std::ranges::for_each(page, consume_record);
  }
}

pb::JobList Registry::ListJobs(const pb::JobListRequest& request) {
  const std::lock_guard lock(mutex_);
  std::set<std::pair<int64_t, JobId>> order;
  for (const auto& [id, job] : jobs_) {
    if (job.is_accepted) order.emplace(job.status.submitted_unix_ms(), id);
  }
  pb::JobList page;
  size_t bytes = 0;
  for (auto next = order.upper_bound({request.after_unix_ms(), request.after_id()});
       next != order.end(); ++next) {
    if (request.page_bytes() != 0 && bytes >= request.page_bytes()) {
      page.set_has_more(true);
      break;
    }
    const pb::JobStatus& status = *page.add_jobs() = BuildStatusLocked(jobs_.at(next->second));
    bytes += status.ByteSizeLong();
  }
  return page;
}

std::vector<std::shared_ptr<const JobRecord>> Registry::ListUnfinishedJobs() {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<const JobRecord>> records;
  for (const auto& [id, job] : jobs_) {
    if (job.record) records.push_back(job.record);
  }
  return records;
}

std::map<pb::JobStatus::State, uint64_t> Registry::GetEndedJobCounts() {
  const std::lock_guard lock(mutex_);
  return jobs_ended_;
}

void Registry::RemoveExpiredJobs() {
  std::unique_lock lock(mutex_);
  std::vector<std::pair<int64_t, JobId>> ended;
  for (const auto& [id, job] : jobs_) {
    if (job.is_accepted && !job.record) ended.emplace_back(job.status.ended_unix_ms(), id);
  }
  lock.unlock();

  std::ranges::sort(ended, std::greater());
  for (size_t newer_count = 0; newer_count < ended.size(); ++newer_count) {
    const JobId& id = ended[newer_count].second;
    const Time age(GetUnixMilliseconds() - ended[newer_count].first);
    if (newer_count < options_.max_retained_jobs && age <= options_.job_retention) continue;
    try {
      journal_writer_.Call([&](Journal& journal) { journal.RemoveJob(id); });
    } catch (const Error& error) {
      return spdlog::error("{}", error.what());
    }
    const std::lock_guard erase_lock(mutex_);
    jobs_.erase(id);
  }
}

bool Registry::ContainsJob(const JobId& id, std::unique_lock<std::mutex>& lock) {
  changed_.wait(lock, [&] { return !jobs_.contains(id) || jobs_.at(id).is_accepted; });
  return jobs_.contains(id);
}

std::shared_ptr<JobRecord> Registry::GetJobRecord(const JobId& id) {
  const std::lock_guard lock(mutex_);
  return GetJobLocked(id).record;
}

Registry::Job& Registry::GetJobLocked(const JobId& id) {
  const auto found = jobs_.find(id);
  if (found == jobs_.end() || !found->second.is_accepted)
    throw Error(ErrorKind::kNotFound, "there is no job {}", QuoteText(id));
  return found->second;
}

pb::JobStatus Registry::BuildStatusLocked(const Job& job) {
  if (!job.record) return LimitStatusSize(job.status);
  pb::JobStatus status = dispatcher_.GetJobStatus(*job.record);
  if (!job.delay_cause.empty())
    status.add_notes("warning: the job ends once that can be recorded: " + job.delay_cause);
  return LimitStatusSize(std::move(status));
}

}  // namespace faro::coordinator
