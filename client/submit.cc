#include "client/submit.h"

#include <fmt/format.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>

#include "client/console.h"
#include "client/job_executable.h"
#include "client/side_files.h"
#include "client/status_text.h"
#include "common/base/error.h"
#include "common/base/ids.h"
#include "common/base/text.h"
#include "common/fs/file_system.h"
#include "common/fs/local_listing.h"
#include "common/output/client_directory.h"
#include "common/plan/hadoop_rules.h"
#include "common/plan/named_inputs.h"

namespace faro::client {
namespace {

// Whether `pattern` is stdin, a pipe or a device, which can be read only once and only by this
// process.
bool IsStream(const std::string& pattern) {
  std::error_code ignored;
  return pattern == "-" || pattern == "/dev/stdin" || pattern.starts_with("/dev/fd/") ||
         fs::is_other(pattern, ignored);
}

// Converts Hadoop's file: and s3a: forms of `location` to a plain path or an s3: URL.
std::string NormalizeLocation(const std::string& location) {
  const size_t colon = location.find(':');
  const std::string scheme = location.substr(0, colon);
  const std::string rest = colon == std::string::npos ? "" : location.substr(colon + 1);
  if (scheme == "file" && rest.starts_with('/'))
    return rest.starts_with("///") ? rest.substr(2) : rest;
  if (!rest.starts_with("//") || scheme.contains('/')) return location;
  if (scheme == "s3" || scheme == "s3a") return "s3:" + rest;
  throw Error(ErrorKind::kUsage,
              "{}: the scheme {} is not supported; use a path, file: or s3:", location, scheme);
}

void CheckInputIsNotStdout(const fs::path& path, const std::string& name) {
  std::error_code ignored;
  if (fs::is_regular_file(path, ignored) && fs::equivalent(path, "/proc/self/fd/1", ignored)) {
    throw Error(
        ErrorKind::kBadInput,
        "stdout is redirected onto the input {}; to replace a file, use --output and --overwrite",
        name);
  }
}

// Returns the fingerprint of the local input files, or 0 if they cannot be listed on this host, in
// which case the coordinator's listing is not verified. Throws if stdout is redirected onto an
// input.
uint64_t ComputeInputFingerprint(const pb::JobSpec& spec) {
  uint64_t fingerprint = 0;
  for (const pb::Input& input : spec.inputs()) {
    if (input.pattern() == "-" && spec.output() == "-")
      CheckInputIsNotStdout("/proc/self/fd/0", "stdin");
    if (IsStream(input.pattern()) || !IsLocalPath(input.pattern())) continue;
    std::vector<InputFile> files;
    try {
      files = ListLocalFiles(spec.working_directory(), input.pattern(),
                             GetListRules(spec.description()));
    } catch (const Error&) {
      return 0;
    }
    for (const InputFile& file : files) {
      if (spec.output() == "-") CheckInputIsNotStdout(file.path, file.name);
    }
    fingerprint = ComputeListingFingerprint(files, fingerprint);
  }
  return fingerprint;
}

// A job reads its options in its main function, before it receives the client's request. So
// --output and --reducers, which it may depend on, are passed as arguments.
std::vector<std::string> BuildExecutableArguments(const JobOptions& options) {
  std::vector<std::string> arguments;
  if (!options.output.empty()) arguments.push_back("--output=" + options.output);
  if (options.reducers != 0) arguments.push_back(fmt::format("--reducers={}", options.reducers));
  arguments.insert(arguments.end(), options.arguments.begin(), options.arguments.end());
  return arguments;
}

// Returns the output that the user specified, either to the client or in the job's own options.
std::string ResolveOutputLocation(const JobOptions& options, const pb::JobDescription& job) {
  if (job.form() == pb::JobDescription::NOTHING) return "-";
  const std::string& output_location = job.output().empty() ? options.output : job.output();
  if (output_location == "/dev/stdout" || (output_location.empty() && job.is_filter())) return "-";
  if (output_location.empty())
    throw Error(ErrorKind::kUsage, "name an output: --output DIR, or - for stdout");
  return NormalizeLocation(output_location);
}

// A container's user often has only a uid, and no name.
std::string GetUserName() {
  const passwd* const entry = getpwuid(geteuid());
  return entry != nullptr ? entry->pw_name : std::to_string(geteuid());
}

}  // namespace

Submission::Submission(JobOptions options) : executable_(ExtractJobExecutable(options.arguments)) {
  const pb::JobDescription& job = *spec_.mutable_description() =
      DescribeJob(executable_, BuildExecutableArguments(options), options.client_options);
  ExpandSideFiles(*spec_.mutable_description());
  if (job.is_filter() && job.paths().empty() && options.named_inputs.empty()) {
    if (isatty(STDIN_FILENO) != 0)
      throw Error(ErrorKind::kUsage, "name an input, or - to read from the terminal");
    spec_.mutable_description()->add_paths("-");
  }
  for (const auto& [name, pattern] : ResolveNamedInputs(job, options.named_inputs)) {
    pb::Input& input = *spec_.add_inputs();
    input.set_name(name);
    input.set_pattern(NormalizeLocation(pattern));
  }
  spec_.mutable_description()->clear_paths();

  spec_.set_id("job-" + GenerateRandomHex(12));
  spec_.set_name(job.name().empty() ? executable_.filename().native() : job.name());
  if (!options.name.empty()) spec_.set_name(options.name);
  spec_.set_user(GetUserName());
  spec_.set_priority(options.priority);
  spec_.set_max_slots(options.max_slots);
  spec_.set_compress_runs(options.compress_runs);
  spec_.set_working_directory(fs::current_path());
  spec_.set_output(ResolveOutputLocation(options, job));
  spec_.set_overwrite(options.overwrite || options.merge_in_place);
  spec_.set_merge_in_place(options.merge_in_place);
  spec_.set_reducers(options.reducers);
  spec_.set_memory(options.memory);
  spec_.set_split_size(options.split_size);
  spec_.set_max_record(options.max_record);
  spec_.set_task_timeout_ms(options.task_timeout.count() != 0 ? options.task_timeout.count()
                                                              : job.task_timeout_ms());
  spec_.set_inputs_fingerprint(ComputeInputFingerprint(spec_));
}

void Submission::Upload(const rpc::CoordinatorClient& coordinator, std::function<void()> check) {
  check_ = std::move(check);
  uploader_.emplace(coordinator, check_);
  for (pb::Input& input : *spec_.mutable_inputs()) {
    if (!IsStream(input.pattern())) continue;
    has_consumed_input_ = true;
    const bool is_stdin = input.pattern() == "-";
    input.set_upload(uploader_->UploadFile(is_stdin ? File::Duplicate(STDIN_FILENO, "stdin")
                                                    : File::Open(input.pattern())));
    if (is_stdin) input.set_pattern("stdin");
    if (spec_.overwrite() && !spec_.merge_in_place() &&
        input.upload() == rpc::BlobHasher().Finish()) {
      throw Error(ErrorKind::kBadInput,
                  "{} is empty, as after a failed command, so --overwrite does not replace {}; if "
                  "empty input is intended, pass it as a file",
                  input.pattern(), spec_.output());
    }
  }
  for (pb::SideFile& file : *spec_.mutable_description()->mutable_side_files()) {
    if (!fs::is_directory(file.path()))
      file.set_digest(uploader_->UploadFile(File::Open(file.path())));
    file.clear_path();
  }
  spec_.set_executable(uploader_->UploadFile(File::Open(executable_)));
}

pb::JobStatus Submission::Submit(const rpc::CoordinatorClient& coordinator, bool quiet) {
  AddClientDirectories(spec_);
  pb::JobStatus status;
  try {
    const auto submit = [&] { status = coordinator.Submit(spec_); };
    has_consumed_input_ ? RetryDuringOutage(check_, submit) : submit();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kBadInput) throw JobRejectedError(error.what());
    throw;
  }
  uploader_.reset();
  if (!quiet && (!is_filter() || status.input_files() != 1)) PrintNote(FormatInputSummary(status));
  for (const std::string& note : status.notes()) PrintNote(note);
  return status;
}

void RunDebugCommand(JobOptions job) {
  if (job.overwrite || job.merge_in_place) {
    throw Error(ErrorKind::kUsage, "--debug replaces no output; leave out {}",
                job.overwrite ? "--overwrite" : "--merge-in-place");
  }
  std::string executable = ExtractJobExecutable(job.arguments);
  job.arguments.insert(job.arguments.begin(), "--debug");
  std::vector<std::string> arguments = BuildExecutableArguments(job);
  DescribeJob(executable, arguments, job.client_options);  // Reports usage errors as usual.
  std::vector<char*> pointers = {executable.data()};
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  execv(executable.c_str(), pointers.data());
  throw MakeSystemError("run", executable);
}

void RunSubmitCommand(const ConnectionOptions& connection, const JobOptions& job, bool quiet) {
  Submission submission(job);
  const rpc::CoordinatorClient coordinator = ConnectToCoordinator(connection);
  submission.Upload(coordinator, [] {});
  submission.Submit(coordinator, quiet);
  WriteStdout(submission.id() + "\n");
}

}  // namespace faro::client
