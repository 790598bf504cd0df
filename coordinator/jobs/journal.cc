#include "coordinator/jobs/journal.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <sqlite3.h>

#include <algorithm>
#include <array>

#include "common/base/bytes.h"
#include "common/base/error.h"
#include "common/base/file.h"
#include "common/base/machine.h"
#include "common/plan/planner.h"

namespace faro::coordinator {
namespace {

constexpr int kFormatVersion = 3;

constexpr const char* kUploadsTable =
    "CREATE TABLE uploads (job BLOB REFERENCES plans ON DELETE CASCADE, name BLOB, id BLOB,"
    " PRIMARY KEY (job, name, id)) WITHOUT ROWID";

constexpr const char* kTimelineTable =
    "CREATE TABLE timeline (job BLOB REFERENCES plans ON DELETE CASCADE, attempt INTEGER,"
    " status BLOB NOT NULL, PRIMARY KEY (job, attempt)) WITHOUT ROWID";

constexpr uint64_t kReservedBytes = kMiB;
constexpr uint64_t kBytesPerRelease = 64 * kKiB;

fs::path GetReserveFilePath(const fs::path& journal) { return journal.parent_path() / "reserve"; }

// The journal has jobs' arguments and logs. SQLite gives a new write-ahead log the mode of `path`.
void RestrictToOwner(const std::string& path) {
  if (!fs::exists(path)) File::Create(path, 0600);
  for (const std::string& file : {path, path + "-wal"}) {
    if (fs::exists(file)) fs::permissions(file, fs::perms::owner_read | fs::perms::owner_write);
  }
}

// Blobs are the messages of journal.proto.
constexpr std::array kSchema = {
    "CREATE TABLE epoch (next INTEGER NOT NULL)",
    "INSERT INTO epoch VALUES (0)",
    "CREATE TABLE jobs (id BLOB PRIMARY KEY, status BLOB NOT NULL)",
    "CREATE TABLE plans (job BLOB PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,"
    " plan BLOB NOT NULL)",
    "CREATE TABLE wins (job BLOB REFERENCES plans ON DELETE CASCADE, stage INTEGER, task INTEGER,"
    " record BLOB NOT NULL, PRIMARY KEY (job, stage, task)) WITHOUT ROWID",
    kUploadsTable,
    "CREATE TABLE attempts (job BLOB REFERENCES jobs ON DELETE CASCADE, attempt INTEGER,"
    " failed INTEGER NOT NULL, record BLOB NOT NULL, PRIMARY KEY (job, attempt))",
    "CREATE TABLE details (job BLOB PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,"
    " detail BLOB NOT NULL)",
};

}  // namespace

Journal::Journal(const std::string& path) : path_(path), database_(nullptr, sqlite3_close) {
  if (!path.empty()) RestrictToOwner(path);
  sqlite3* opened = nullptr;
  // ExecuteSql reports a failure to open.
  sqlite3_open(path.empty() ? ":memory:" : path.c_str(), &opened);
  database_.reset(opened);
  // With this locking, the write-ahead log needs no shared memory.
  ExecuteSql("PRAGMA locking_mode = EXCLUSIVE");
  const int version = std::stoi(ExecuteSql("PRAGMA user_version").at(0).at(0));
  if (version > kFormatVersion) {
    throw Error(ErrorKind::kBadInput,
                "{} has format {}, from a later Faro; this version reads up to format {}", path,
                version, kFormatVersion);
  }
  ExecuteSql("PRAGMA journal_mode = WAL");
  ExecuteSql("PRAGMA synchronous = NORMAL");
  ExecuteSql("PRAGMA foreign_keys = ON");
  // Otherwise a statement journal of over 64 KiB needs a writable temporary directory.
  ExecuteSql("PRAGMA temp_store = MEMORY");
  if (version == kFormatVersion) return;
  RunDurableTransaction([&] {
    if (version == 0) {
      for (const char* statement : kSchema) ExecuteSql(statement);
    }
    if (version == 1) MigrateFromFormat1();
    ExecuteSql(kTimelineTable);  // The only table that format 2 lacks.
    ExecuteSql(fmt::format("PRAGMA user_version = {}", kFormatVersion).c_str());
  });
}

void Journal::MigrateFromFormat1() {
  for (const Row& row : ExecuteSql("SELECT job, plan FROM plans")) {
    auto plan = Decode<pb::JobPlan>(row[1]);
    UpgradePlan(plan);
    ExecuteSql("UPDATE plans SET plan = ? WHERE job = ?", {plan.SerializeAsString(), row[0]});
  }

  // Format 1 stores only the names of uploads. The upload ids of committed attempts are in their
  // task records.
  ExecuteSql("ALTER TABLE uploads RENAME TO upload_names");
  ExecuteSql(kUploadsTable);
  ExecuteSql("INSERT INTO uploads SELECT job, name, x'' FROM upload_names");
  ExecuteSql("DROP TABLE upload_names");
  for (const Row& row : ExecuteSql("SELECT job, record FROM wins")) {
    const auto task_record = Decode<pb::TaskRecord>(row[1]);
    for (const pb::OutputFile& file : task_record.result().files()) {
      if (file.upload().empty()) continue;
      ExecuteSql("REPLACE INTO uploads VALUES (?, ?, ?)", {row[0], file.name(), file.upload()});
    }
  }
}

uint64_t Journal::AllocateEpoch() {
  const uint64_t epoch = std::stoull(ExecuteSql("SELECT next FROM epoch").at(0).at(0));
  RunDurableTransaction([&] { ExecuteSql("UPDATE epoch SET next = next + 1"); });
  return epoch;
}

std::vector<Journal::StoredJob> Journal::Load() {
  std::vector<StoredJob> jobs;
  for (const Row& row : ExecuteSql("SELECT id, status FROM jobs ORDER BY rowid")) {
    StoredJob& job = jobs.emplace_back();
    job.status = Decode<pb::JobStatus>(row[1]);
    for (const Row& plan : ExecuteSql("SELECT plan FROM plans WHERE job = ?", {row[0]})) {
      job.plan = Decode<pb::JobPlan>(plan[0]);
    }
    for (const Row& task_record : ExecuteSql("SELECT record FROM wins WHERE job = ?", {row[0]})) {
      job.task_records.push_back(Decode<pb::TaskRecord>(task_record[0]));
    }
    for (const Row& attempt :
         ExecuteSql("SELECT status FROM timeline WHERE job = ? ORDER BY attempt", {row[0]})) {
      job.timeline.push_back(Decode<pb::AttemptStatus>(attempt[0]));
    }
  }
  return jobs;
}

void Journal::AddJob(const pb::JobStatus& status, const pb::JobPlan& plan) {
  ReserveSpace();
  RunDurableTransaction([&] {
    ExecuteSql("INSERT INTO jobs VALUES (?, ?)", {status.id(), status.SerializeAsString()});
    ExecuteSql("INSERT INTO plans VALUES (?, ?)", {status.id(), plan.SerializeAsString()});
  });
}

void Journal::SaveDetail(const std::string& job, const pb::JobDetail& detail) {
  RunDurableTransaction(
      [&] { ExecuteSql("REPLACE INTO details VALUES (?, ?)", {job, detail.SerializeAsString()}); });
}

void Journal::EndJob(const pb::JobStatus& status, const pb::JobDetail& detail, bool compact) {
  RunDurableTransaction([&] {
    ExecuteSql("UPDATE jobs SET status = ? WHERE id = ?",
               {status.SerializeAsString(), status.id()});
    ExecuteSql("REPLACE INTO details VALUES (?, ?)", {status.id(), detail.SerializeAsString()});
    if (compact) Compact(status.id());
  });
}

bool Journal::ReleaseReservedSpace() {
  std::error_code error;
  const uint64_t size = fs::file_size(GetReserveFilePath(path_), error);
  if (path_.empty() || error || size == 0) return false;
  fs::resize_file(GetReserveFilePath(path_), size - std::min(size, kBytesPerRelease), error);
  return !error;
}

void Journal::ReserveSpace() const {
  if (path_.empty()) return;
  const File reserve(open(GetReserveFilePath(path_).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600),
                     "reserve");
  posix_fallocate(reserve.descriptor(), 0, kReservedBytes);  // Best effort: the disk may be full.
}

pb::JobDetail Journal::ReadDetail(const std::string& job) {
  const std::vector<Row> rows = ExecuteSql("SELECT detail FROM details WHERE job = ?", {job});
  return Decode<pb::JobDetail>(rows.empty() ? "" : rows[0][0]);
}

void Journal::Compact(const std::string& job) {
  ExecuteSql("DELETE FROM plans WHERE job = ?", {job});
}

void Journal::RemoveJob(const std::string& job) {
  ExecuteSql("DELETE FROM jobs WHERE id = ?", {job});
}

void Journal::AddUpload(const std::string& job, const PendingUpload& upload) {
  RunDurableTransaction(
      [&] { ExecuteSql("REPLACE INTO uploads VALUES (?, ?, ?)", {job, upload.name, upload.id}); });
}

std::vector<PendingUpload> Journal::ListUploads(const std::string& job) {
  std::vector<PendingUpload> uploads;
  for (const Row& row : ExecuteSql("SELECT name, id FROM uploads WHERE job = ?", {job}))
    uploads.push_back({row[0], row[1]});
  return uploads;
}

void Journal::AddTaskRecord(const std::string& job, const pb::TaskRecord& task_record) {
  ExecuteSql("REPLACE INTO wins VALUES (?, ?, ?, ?)",
             {job, uint64_t{task_record.stage()}, uint64_t{task_record.index()},
              task_record.SerializeAsString()});
}

void Journal::RemoveTaskRecords(const std::string& job, uint32_t stage) {
  ExecuteSql("DELETE FROM wins WHERE job = ? AND stage = ?", {job, uint64_t{stage}});
}

// SQLite syncs its log before it moves the log's pages into the database.
void Journal::Sync() { ExecuteSql("PRAGMA wal_checkpoint(FULL)"); }

void Journal::SaveAttemptStatus(const std::string& job, const pb::AttemptStatus& attempt) {
  ExecuteSql("REPLACE INTO timeline VALUES (?, ?, ?)",
             {job, attempt.attempt(), attempt.SerializeAsString()});
}

void Journal::AddAttempt(const std::string& job, const pb::AttemptRecord& attempt) {
  ExecuteSql(
      "REPLACE INTO attempts VALUES (?, ?, ?, ?)",
      {job, attempt.attempt(), uint64_t{!attempt.error().empty()}, attempt.SerializeAsString()});
}

std::vector<pb::AttemptRecord> Journal::ListAttempts(const std::string& job, uint64_t after,
                                                     bool only_failed, int max_count) {
  std::vector<pb::AttemptRecord> attempts;
  for (const Row& row :
       ExecuteSql("SELECT record FROM attempts WHERE job = ? AND attempt > ? AND failed "
                  ">= ? ORDER BY attempt LIMIT ?",
                  {job, after, uint64_t{only_failed}, static_cast<uint64_t>(max_count)})) {
    attempts.push_back(Decode<pb::AttemptRecord>(row[0]));
  }
  return attempts;
}

std::vector<pb::AttemptRecord> Journal::ListAttemptsInInsertionOrder(const std::string& job,
                                                                     uint64_t after,
                                                                     int max_count) {
  std::vector<pb::AttemptRecord> attempts;
  // The unary plus stops SQLite from using the index on `job`, with which it would sort all the
  // job's logs on each call.
  for (const Row& row :
       ExecuteSql("SELECT record, rowid FROM attempts WHERE +job = ? AND rowid > ? "
                  "ORDER BY rowid LIMIT ?",
                  {job, after, static_cast<uint64_t>(max_count)})) {
    attempts.emplace_back(Decode<pb::AttemptRecord>(row[0])).set_position(std::stoull(row[1]));
  }
  return attempts;
}

std::vector<Journal::Row> Journal::ExecuteSql(const char* statement,
                                              const std::vector<Value>& values) {
  sqlite3_stmt* prepared = nullptr;
  int status = sqlite3_prepare_v2(database_.get(), statement, -1, &prepared, nullptr);
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(prepared, sqlite3_finalize);
  for (int i = 0; status == SQLITE_OK && i < std::ssize(values); ++i) {
    if (const auto* bytes = std::get_if<std::string>(&values[i])) {
      status = sqlite3_bind_blob64(prepared, i + 1, bytes->data(), bytes->size(), nullptr);
    } else {
      status = sqlite3_bind_int64(prepared, i + 1, static_cast<int64_t>(get<uint64_t>(values[i])));
    }
  }
  std::vector<Row> rows;
  while ((status == SQLITE_OK || status == SQLITE_ROW) &&
         (status = sqlite3_step(prepared)) == SQLITE_ROW) {
    Row& row = rows.emplace_back();
    for (int column = 0; column < sqlite3_column_count(prepared); ++column) {
      const auto* const bytes = static_cast<const char*>(sqlite3_column_blob(prepared, column));
      row.emplace_back(bytes, bytes + sqlite3_column_bytes(prepared, column));
    }
  }
  if (status != SQLITE_DONE) {
    throw Error(ErrorKind::kHost, "the coordinator on {} cannot use its state in {}: {}",
                GetHostName(), path_, sqlite3_errmsg(database_.get()));
  }
  return rows;
}

void Journal::RunDurableTransaction(const std::function<void()>& change) {
  // This commit syncs the log, and with it all the earlier ones.
  ExecuteSql("PRAGMA synchronous = FULL");
  const absl::Cleanup restore = [this] {
    // In case the transaction is still open.
    sqlite3_exec(database_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
    sqlite3_exec(database_.get(), "PRAGMA synchronous = NORMAL", nullptr, nullptr, nullptr);
  };
  ExecuteSql("BEGIN");
  change();
  ExecuteSql("COMMIT");
}

template <class Message>
Message Journal::Decode(const std::string& bytes) const {
  Message message;
  if (!message.ParseFromString(bytes))
    throw Error(ErrorKind::kHost, "{} is corrupt: cannot parse a stored message of {} bytes", path_,
                bytes.size());
  return message;
}

}  // namespace faro::coordinator
