// This is the only file that includes CLI11, which is slow to compile, and the only one that
// depends on both the coordinator and the worker.

#include "client/command_line.h"
#include "client/console.h"

#include <absl/time/time.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <CLI/CLI.hpp>

#include "client/drain.h"
#include "client/inspect.h"
#include "client/job_executable.h"
#include "client/login.h"
#include "client/logs.h"
#include "client/new_job.h"
#include "client/option_values.h"
#include "client/run.h"
#include "common/base/error.h"
#include "common/base/text.h"
#include "coordinator/coordinator.h"
#include "worker/worker.h"

namespace faro::client {
namespace {

using CLI::App;

// The options of all subcommands.
struct Settings {
  ConnectionOptions connection;
  JobOptions job;
  LocalOptions local;
  WaitOptions wait_options;
  coordinator::Options coordinator;
  worker::Options worker;
  std::string id;
  std::string page_url;
  fs::path directory;
  std::vector<std::string> hosts;
  JobFilter filter;
  bool json = false;
  bool with_tasks = false;
  bool follow = false;
  bool print_url = false;
  bool all = false;
  bool wait = false;
  bool is_local = false;
  bool is_help_requested = false;
  bool debug = false;
  std::string log_level = "info";
  // "--" and the arguments after it, which CLI11 would pass back to the top-level command.
  std::vector<std::string> trailing_arguments;
  std::string implied_job;

  // Returns the implied job, then the `arguments` that a command did not parse, then
  // `trailing_arguments`.
  std::vector<std::string> BuildJobArguments(std::vector<std::string> arguments) const {
    if (!implied_job.empty()) arguments.insert(arguments.begin(), implied_job);
    arguments.insert(arguments.end(), trailing_arguments.begin(), trailing_arguments.end());
    return arguments;
  }
};

std::vector<std::string> ListOptionNames(const App& command) {
  std::vector<std::string> names;
  for (const CLI::Option* option : command.get_options()) {
    for (const std::string& name : option->get_lnames()) names.push_back("--" + name);
  }
  return names;
}

template <class T, class Parse>
CLI::Option* AddParsedOption(App& command, const std::string& name, const std::string& type,
                             T& value, Parse parse, const std::string& help) {
  const auto assign = [=, &value](const std::string& text) {
    try {
      value = parse(text);
    } catch (const Error& error) {
      throw CLI::ValidationError(name, error.what());
    }
  };
  return command.add_option_function<std::string>(name, assign, help)->type_name(type);
}

void AddSizeOption(App& command, const std::string& name, uint64_t& value,
                   const std::string& help) {
  AddParsedOption(command, name, "SIZE", value, ParseSize, help);
}

void AddCountOption(App& command, const std::string& name, uint32_t& value, uint32_t max_count,
                    const std::string& help) {
  AddParsedOption(
      command, name, "N", value,
      [max_count](const auto& text) { return ParseCount(text, max_count); }, help);
}

void AddDurationOption(App& command, const std::string& name, std::chrono::milliseconds& value,
                       const std::string& help) {
  const std::string fallback = absl::FormatDuration(absl::FromChrono(value));
  AddParsedOption(command, name, "TIME", value, ParseDuration,
                  value.count() == 0 ? help : fmt::format("{} (default {})", help, fallback));
}

void AddPathOption(App& command, const std::string& name, const std::string& type, fs::path& value,
                   const std::string& help) {
  AddParsedOption(command, name, type, value, std::identity(), help);
}

void AddScratchOption(App& command, std::vector<fs::path>& directories,
                      const std::string& purpose) {
  const auto assign = [&directories](const std::vector<std::string>& values) {
    directories.assign(values.begin(), values.end());
  };
  const std::string help = purpose + "; repeat it for more disks (default $TMPDIR or /var/tmp)";
  command.add_option_function<std::vector<std::string>>("--scratch", assign, help)
      ->type_name("DIR")
      ->allow_extra_args(false)
      ->take_all();
}

void AddAddressOption(App& command, const std::string& name, std::string& value,
                      const std::string& help) {
  AddParsedOption(command, name, "HOST:PORT", value, ParseAddress,
                  value.empty() ? help : fmt::format("{} (default {})", help, value));
}

void AddMemoryLimitOption(App& command, uint64_t& value, const std::string& task) {
  AddParsedOption(
      command, "--task-memory-limit", "SIZE", value, ParseMemoryLimit,
      fmt::format("Kill {} whose processes together hold more (default: no limit)", task));
}

void AddCredentialOptions(App& command, rpc::CredentialFiles& files) {
  AddPathOption(command, "--token-file", "FILE", files.token,
                "The cluster's token, with any TLS files beside it (default $FARO_TOKEN_FILE or "
                "~/.config/faro/token)");
  command.add_flag("--insecure", files.insecure, "Use no TLS, even beyond loopback");
}

App& AddCommand(App& app, const std::string& name, const std::string& help,
                const std::string& example) {
  return *app.add_subcommand(name, help)->footer("Example:\n  " + example);
}

App& AddClientCommand(App& app, Settings& settings, const std::string& name,
                      const std::string& help, const std::string& example) {
  App& command = AddCommand(app, name, help, example);
  AddParsedOption(command, "--coordinator", "HOST:PORT", settings.connection.coordinator,
                  ParseAddress, "The cluster (default $FARO_COORDINATOR)");
  AddCredentialOptions(command, settings.connection.credentials);
  return command;
}

void AddJobOptions(App& command, JobOptions& job) {
  // The job itself distinguishes its name, its inputs and its own options.
  command.allow_extras();
  command
      .add_option("--output", job.output,
                  "A new directory for the parts (for sort, a file), or - for stdout")
      ->type_name("PATH");
  command.add_option("--input", job.named_inputs, "A named input")
      ->type_name("NAME=PATH")
      ->allow_extra_args(false)
      ->take_all();
  command.add_flag("--overwrite", job.overwrite,
                   "Replace an earlier result once the new one is complete");
  command.add_flag("--merge-in-place", job.merge_in_place,
                   "Like --overwrite, but the output may be one of several inputs");
  AddCountOption(command, "--reducers", job.reducers, 100'000, "How many parts");
  AddSizeOption(command, "--memory", job.memory, "The budget of each task");
  AddSizeOption(command, "--split-size", job.split_size, "The input of each map task");
  AddSizeOption(command, "--max-record", job.max_record,
                "The longest record (default 64M, or a quarter of --memory)");
  AddDurationOption(command, "--task-timeout", job.task_timeout,
                    "Fail an attempt that makes no progress for this long (default 10m)");
}

// A job that predates these options may define its own with the same names, which take precedence.
// So a command parses these options only once its job is known, except to list them in --help.
void AddOverridableOptions(App& command, Settings& settings, bool may_run_locally) {
  JobOptions& job = settings.job;
  AddParsedOption(command, "--name", "TEXT", job.name, ParseJobName, "What faro jobs calls it");
  AddParsedOption(command, "--priority", "N", job.priority, ParsePriority,
                  "From -100 to 100; the higher gets free slots first (default 0)");
  AddCountOption(command, "--max-slots", job.max_slots, 1'000'000,
                 "The most tasks to run at a time");
  command.add_flag("--compress-runs", job.compress_runs,
                   "Compress what is shuffled, where the disks or the network are the limit");
  if (!may_run_locally) return;
  command.add_flag("--local", settings.is_local,
                   "Run on this machine, whatever $FARO_COORDINATOR says");
  AddMemoryLimitOption(command, settings.local.task_memory_limit, "a local worker's task");
}

// Sets the job's arguments to those that `command` did not parse, minus the overridable options.
void ParseRemainingArguments(const App& command, Settings& settings, bool may_run_locally) {
  App deferred_parser;
  deferred_parser.set_help_flag();
  deferred_parser.allow_extras()->option_defaults()->take_last();
  AddOverridableOptions(deferred_parser, settings, may_run_locally);
  std::vector<std::string> arguments = command.remaining();
  const auto is_specified = [&](const CLI::Option* option) {
    return std::ranges::any_of(arguments, [&](const std::string& argument) {
      return argument.substr(0, argument.find('=')) == option->get_name();
    });
  };
  if (std::ranges::any_of(deferred_parser.get_options(), is_specified)) {
    std::vector<std::string> job_arguments = settings.BuildJobArguments(arguments);
    const std::set<std::string> job_option_names =
        ListJobOptions(ExtractJobExecutable(job_arguments));
    for (CLI::Option* option : deferred_parser.get_options()) {
      if (job_option_names.contains(option->get_name())) deferred_parser.remove_option(option);
    }
    std::ranges::reverse(arguments);  // CLI11 expects reverse order.
    deferred_parser.parse(arguments);
    arguments = deferred_parser.remaining();
  }
  settings.job.arguments = settings.BuildJobArguments(arguments);
  settings.job.client_options = ListOptionNames(command);
}

void AddWaitOptions(App& command, WaitOptions& wait_options) {
  command.add_flag("--quiet", wait_options.quiet, "Show no progress and no summary");
  AddPathOption(command, "--report", "FILE", wait_options.report, "Save the job's summary as JSON");
}

// If `job` is not empty, the command always runs that job.
App& AddRunCommand(App& app, Settings& settings, const std::string& name, const std::string& help,
                   const std::string& example, const std::string& job = "") {
  App& run = AddClientCommand(app, settings, name, help, example);
  AddJobOptions(run, settings.job);
  AddWaitOptions(run, settings.wait_options);
  AddCountOption(run, "--workers", settings.local.workers, 1024, "Local worker processes");
  AddCountOption(run, "--slots", settings.local.slots, 1024,
                 "Tasks at a time in each local worker");
  AddScratchOption(run, settings.local.scratch, "For local workers' runs");
  if (settings.is_help_requested) AddOverridableOptions(run, settings, true);
  run.preparse_callback([&settings, job](size_t) { settings.implied_job = job; });
  run.callback([&] {
    ParseRemainingArguments(run, settings, true);
    if (settings.is_local && run.count("--coordinator") > 0)
      throw Error(ErrorKind::kUsage, "--local and --coordinator are mutually exclusive");
    if (settings.is_local) settings.connection.coordinator.clear();
    if (settings.debug) RunDebugCommand(settings.job);
    SubmitAndWait(settings.connection, settings.local, settings.job, settings.wait_options);
  });
  return run;
}

void AddJobCommands(App& app, Settings& settings) {
  AddRunCommand(app, settings, "run",
                "JOB INPUT...: run a job and wait; on this machine unless a coordinator is named",
                "faro run secondary-sort pairs.txt --output sorted");
  AddRunCommand(app, settings, "sort", "INPUT...: sort CSV, JSON Lines, Parquet or logs by columns",
                "faro sort clicks.csv --key user_id --key ts:time --output sorted.csv", "sort");
  AddRunCommand(app, settings, "group", "INPUT...: a row of totals for each group or session",
                "faro group clicks.csv --by user --by ts:day --count --sum amount", "group");
  AddRunCommand(app, settings, "join", "LEFT RIGHT: join two tables on keys, or as of a time",
                "faro join trades.csv prices.csv --on symbol --asof ts:time", "table-join");
  AddRunCommand(app, settings, "apply",
                "INPUT...: run a Python function, or a command, over each ordered group",
                "faro apply clicks.csv --by user --order ts:time --python jobs.py:spend", "apply")
      .add_flag("--debug", settings.debug,
                "Run here, in one process and on the terminal, so that breakpoint() works");
  AddRunCommand(
      app, settings, "streaming", "Run a Hadoop Streaming job, with Hadoop's options",
      "faro streaming -files map.py,sum.py -input logs -output out -mapper map.py -reducer sum.py",
      "streaming");
  app.get_subcommand("streaming")->set_help_flag("--help", "Print this help message and exit");

  App& submit = AddClientCommand(
      app, settings, "submit", "JOB INPUT...: start a job on a cluster and print its id",
      "faro submit secondary-sort 'logs/*.gz' --output sorted --reducers 8");
  AddJobOptions(submit, settings.job);
  submit.add_flag("--quiet", settings.wait_options.quiet, "Print only the id, and any warnings");
  if (settings.is_help_requested) AddOverridableOptions(submit, settings, false);
  submit.callback([&] {
    ParseRemainingArguments(submit, settings, false);
    RunSubmitCommand(settings.connection, settings.job, settings.wait_options.quiet);
  });
}

void AddInspectionCommands(App& app, Settings& settings) {
  const auto add_job_command = [&](const std::string& name, const std::string& help) {
    App& command =
        AddClientCommand(app, settings, name, help, "faro " + name + " job-4f1c09a2b7de");
    AddParsedOption(command, "ID", "", settings.id, ParseJobId,
                    "The job's id, or a unique start of it")
        ->required();
    return &command;
  };
  const auto add_json_flag = [&](App* command) {
    command->add_flag("--json", settings.json, "Print JSON");
    return command;
  };
  const ConnectionOptions& connection = settings.connection;
  App* const wait = add_job_command("wait", "Wait for a job to end");
  AddWaitOptions(*wait, settings.wait_options);
  wait->callback([&] { RunWaitCommand(connection, settings.id, settings.wait_options); });
  App* const status = add_json_flag(add_job_command("status", "Show a job's state and counters"));
  status->add_flag("--tasks", settings.with_tasks, "Also list its running and failed tasks");
  status->callback(
      [&] { RunStatusCommand(connection, settings.id, settings.json, settings.with_tasks); });
  add_job_command("cancel", "Cancel a job")->callback([&] {
    RunCancelCommand(connection, settings.id);
  });
  App* const logs = add_job_command("logs", "Show what a job's attempts print, and why any failed");
  logs->add_flag("-f,--follow", settings.follow, "Go on until the job ends");
  logs->callback([&] { RunLogsCommand(connection, settings.id, settings.follow); });

  App* const jobs = add_json_flag(
      &AddClientCommand(app, settings, "jobs", "List the jobs", "faro jobs --state running"));
  jobs->add_option("--name", settings.filter.name, "Only those whose names contain this");
  jobs->add_option("--user", settings.filter.user, "Only those that this user submitted");
  jobs->add_option("--state", settings.filter.states, "Only those in one of these states")
      ->delimiter(',')
      ->take_all()
      ->transform(CLI::IsMember({"queued", "running", "succeeded", "failed", "cancelled"},
                                CLI::ignore_case));
  jobs->callback([&] { RunJobsCommand(connection, settings.filter, settings.json); });

  App* const workers = add_json_flag(
      &AddClientCommand(app, settings, "workers", "List the workers", "faro workers"));
  workers->add_flag("--all", settings.all, "Also the latest that were lost or have drained");
  workers->callback([&] { RunWorkersCommand(connection, settings.all, settings.json); });

  App& drain = AddClientCommand(app, settings, "drain", "Have a worker leave once no job needs it",
                                "faro drain worker-4f1c --wait");
  drain
      .add_option("WORKER", settings.id, "Its id, a unique start of that, its host or its address")
      ->required();
  drain.add_flag("--wait", settings.wait, "Return only when it has left");
  drain.callback([&] { RunDrainCommand(connection, settings.id, settings.wait); });
}

void AddServerOptions(App& command, Settings& settings, bool& is_private) {
  command.add_option("--log-level", settings.log_level, "How much to log (default info)")
      ->check(CLI::IsMember({"debug", "info", "warn", "error", "off"}));
  command.add_flag("--private", is_private)->group("");
  command.parse_complete_callback([&] {
    spdlog::set_default_logger(spdlog::stderr_logger_mt("faro"));
    spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%e %l %v");
    spdlog::set_level(spdlog::level::from_str(settings.log_level));
  });
}

void AddCoordinatorCommand(App& app, Settings& settings) {
  coordinator::Options& options = settings.coordinator;
  options.state = fs::path(GetEnvironmentVariable(
                      "XDG_STATE_HOME", GetEnvironmentVariable("HOME") + "/.local/state")) /
                  "faro";
  App& command = AddCommand(app, "coordinator", "Serve as a cluster's coordinator",
                            "faro coordinator --listen 127.0.0.1:7470 --state ~/faro-state");
  AddAddressOption(command, "--listen", options.listen, "Where to listen");
  AddAddressOption(command, "--http", options.http, "Serve the status page, JSON and metrics here");
  AddPathOption(command, "--state", "DIR", options.state,
                "For jobs and uploads (default ~/.local/state/faro)");
  AddCredentialOptions(command, options.credentials);
  AddAddressOption(command, "--probes", options.probes, "Also serve gRPC health here, without TLS");
  AddSizeOption(command, "--max-upload", options.max_upload,
                "The largest executable or piped input (default 16G)");
  AddDurationOption(command, "--worker-timeout", options.policy.lease,
                    "Take a silent worker for dead after this long");
  AddDurationOption(command, "--reconnect-timeout", options.policy.reconnect_timeout,
                    "Take a worker whose connection closed for dead after this long");
  AddDurationOption(command, "--speculate-after", options.policy.speculate_after,
                    "Give no attempt a backup before this; 0 is never");
  AddCountOption(command, "--keep-jobs", options.max_retained_jobs, 100'000,
                 "Ended jobs to remember (default 1000)");
  AddDurationOption(command, "--keep-jobs-for", options.job_retention,
                    "Forget ended jobs after this long");
  AddDurationOption(command, "--keep-files-for", options.file_retention,
                    "Remove unused uploads and unread output after this long");
  AddServerOptions(command, settings, options.is_private);
  command.callback([&] { coordinator::Run(options); });
}

void AddWorkerCommand(App& app, Settings& settings) {
  worker::Options& options = settings.worker;
  App& command = AddCommand(app, "worker", "Serve as a worker",
                            "faro worker --coordinator 127.0.0.1:7470 --slots 4");
  AddAddressOption(command, "--coordinator", options.coordinator,
                   "The cluster to join (default $FARO_COORDINATOR)");
  command.get_option("--coordinator")->envname("FARO_COORDINATOR")->required();
  AddCredentialOptions(command, options.credentials);
  AddCountOption(command, "--slots", options.slots, 1024, "Tasks at a time (default: the cores)");
  AddScratchOption(command, options.scratch, "For runs");
  AddMemoryLimitOption(command, options.task_memory_limit, "a task");
  AddAddressOption(command, "--listen", options.listen,
                   "Where to serve runs; port 0 takes a free one");
  command
      .add_option("--advertise", options.advertise, "The name by which other hosts reach this one")
      ->type_name("HOST");
  AddAddressOption(command, "--probes", options.probes, "Also serve gRPC health here, without TLS");
  AddDurationOption(command, "--fetch-timeout", options.fetch_timeout,
                    "Give up on a worker that sends nothing for this long");
  AddDurationOption(command, "--drain-timeout", options.drain_timeout,
                    "After SIGTERM, leave after this long at most");
  AddServerOptions(command, settings, options.is_private);
  command.callback([&] { worker::Run(options); });
}

void AddCredentialsCommand(App& app, Settings& settings) {
  App& command = AddCommand(app, "credentials",
                            "Make a cluster's token, CA and certificate, unless they exist",
                            "faro credentials ./secrets");
  rpc::CredentialFiles& files = settings.connection.credentials;
  AddParsedOption(
      command, "DIR", "", files.token,
      [](const fs::path& directory) { return directory / "token"; },
      "Where (default ~/.config/faro)");
  command
      .add_option("--host", settings.hosts,
                  "A name or address by which browsers reach the coordinator")
      ->type_name("HOST")
      ->allow_extra_args(false)
      ->take_all();
  command.callback([&] { RunCredentialsCommand(files, settings.hosts); });
}

void AddLoginCommand(App& app, Settings& settings) {
  App& command = AddCommand(app, "login", "Open the status page in a browser, logged in for a day",
                            "faro login http://127.0.0.1:7480");
  rpc::CredentialFiles& files = settings.connection.credentials;
  command.add_option("URL", settings.page_url, "The status page")->required();
  command.add_flag("--print", settings.print_url, "Print a URL to paste into a browser");
  AddCredentialOptions(command, files);
  command.callback([&] { LoginCommand(files, settings.page_url, settings.print_url); });
}

void AddNewCommand(App& app, Settings& settings) {
  App& command =
      AddCommand(app, "new", "Write a small C++ job to start from, with its build and a test",
                 "faro new top-scores");
  AddPathOption(command, "NAME", "", settings.directory, "The new directory, and the job's name");
  command.get_option("NAME")->required();
  command.callback([&] { RunNewCommand(settings.directory); });
}

// Returns the help for the options of the job that the command line names, if any. Also sets the
// command's footer to that job's example.
std::string FormatJobHelp(const App& app, const Settings& settings) {
  for (App* command : app.get_subcommands()) {
    if (!command->get_allow_extras()) continue;
    std::vector<std::string> arguments = settings.BuildJobArguments(command->remaining());
    if (arguments.empty())
      return fmt::format("Bundled jobs: {}\n", fmt::join(ListBundledJobs(), ", "));
    const fs::path job = ExtractJobExecutable(arguments);
    const pb::JobDescription description = DescribeJob(job, {"--help"}, {});
    if (settings.implied_job.empty()) {
      // The command's own example is of another job.
      const std::string& example = description.example();
      command->footer(example.empty()
                          ? ""
                          : fmt::format("Example:\n  faro {} {} {}", command->get_name(),
                                        job.filename().native(), example));
    }
    return "The job's own options:\n" + description.options_help();
  }
  return "";
}

// Reports an unrecognized argument in preference to `error`, since it is the likely cause.
std::string FormatUsageError(const App& app, const CLI::ParseError& error) {
  const std::vector<App*> parsed_commands = app.get_subcommands();
  const App& command = parsed_commands.empty() ? app : *parsed_commands.front();
  for (const std::string& argument : command.remaining()) {
    if (command.get_allow_extras()) break;
    if (argument.starts_with('-')) {
      return fmt::format(
          "unknown option {}{}", QuoteText(argument),
          FormatSuggestion(argument.substr(0, argument.find('=')), ListOptionNames(command)));
    }
    if (!parsed_commands.empty()) continue;
    std::vector<std::string> names;
    for (const App* subcommand : app.get_subcommands({})) names.push_back(subcommand->get_name());
    for (const std::string& job : ListBundledJobs()) {
      if (job == argument) return fmt::format("{0} is a job; try: faro run {0}", job);
    }
    return fmt::format("unknown command {}{}", QuoteText(argument),
                       FormatSuggestion(argument, names));
  }
  return error.what();
}

}  // namespace

void RunCommandLine(int argc, char** argv) {
  Settings settings;
  char** const separator = std::find(argv, argv + argc, std::string_view("--"));
  settings.trailing_arguments.assign(separator, argv + argc);
  settings.is_help_requested = std::any_of(argv, separator, [](std::string_view argument) {
    return argument == "--help" || argument == "-h";
  });
  App app("Faro: MapReduce without a JVM", "faro");
  app.option_defaults()->take_last();
  app.set_version_flag("--version", "faro " FARO_VERSION);
  app.require_subcommand(0, 1);
  AddJobCommands(app, settings);
  AddInspectionCommands(app, settings);
  AddCoordinatorCommand(app, settings);
  AddWorkerCommand(app, settings);
  AddCredentialsCommand(app, settings);
  AddLoginCommand(app, settings);
  AddNewCommand(app, settings);
  try {
    app.parse(static_cast<int>(separator - argv), argv);
    if (app.get_subcommands().empty())
      throw Error(ErrorKind::kUsage, "a command is required\n\n{}", app.help());
  } catch (const CLI::Success& request) {
    const std::string job_help = FormatJobHelp(app, settings);
    std::ostringstream help;
    app.exit(request, help);
    WriteStdout(help.str() + job_help);
  } catch (const CLI::ParseError& error) {
    throw Error(ErrorKind::kUsage, "{}; see --help", FormatUsageError(app, error));
  }
}

}  // namespace faro::client
