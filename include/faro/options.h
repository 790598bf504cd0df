#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace faro {

struct TaskRetryOptions {
  uint32_t max_attempts = 0;       // Per task; 0 selects the coordinator's default.
  bool allows_speculation = true;  // Whether a slow task may get a speculative attempt.
};

// Makes input listing, splitting and reading, and part names, follow Hadoop Streaming.
struct HadoopRules {
  enum class Subdirectories { kReject, kRead, kSkip } subdirectories = Subdirectories::kReject;
  // A split has max(min_split, min(all input / maps, block_size)) bytes, and never spans files.
  uint64_t min_split = 1;
  uint32_t maps = 1;
  uint64_t block_size = 32 << 20;
  uint64_t lines_per_split = 0;  // If not 0, overrides the size formula above.
  bool success_marker = true;
};

struct JobOptions {
  // The column separator of Output::Row. --separator overrides it.
  std::string separator = "\t";
  // The reducer count without --reducers. If 0, it is derived from the input and cluster sizes.
  uint32_t default_reducers = 0;
  uint32_t required_reducers = 0;  // If not 0, overrides --reducers.

  // The form of --output: a directory of parts, one file of the concatenated parts, or no output.
  enum class Form { kDirectory, kFile, kNothing } form = Form::kDirectory;
  // If true, the input defaults to stdin and the output to stdout.
  bool is_filter = false;
  // If true, empty part files are not created.
  bool lazy_parts = false;
  // "gz", "zst" or "bz2". --compress overrides it.
  std::string compression;
  // The path of a file that receives the tasks' writes to Task::side_output(), in input order.
  std::string side_output;

  TaskRetryOptions map_retries;
  TaskRetryOptions reduce_retries;

  // For a job that parses its own command line: settings that are otherwise options of the client.
  std::vector<std::string> inputs;
  std::string output;
  std::string name;
  uint64_t task_timeout_ms = 0;
  std::string usage;  // Text appended to --help.
  std::optional<HadoopRules> hadoop;

  // Messages that are printed when the job is submitted.
  std::vector<std::string> notes;

  // If true, subdirectories named NAME=VALUE in an input directory are also read, at any depth.
  bool reads_partition_directories = false;

  // Any second loop over a Group fails the job. Otherwise it fails only if the first one reached
  // the end, and resumes after one that stopped early.
  bool one_loop_per_group = false;
  // For --help: arguments to run the job with, such as "scores.txt --top 5 --output best".
  std::string example;
};

}  // namespace faro
