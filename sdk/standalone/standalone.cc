// Runs a job without a cluster, when its executable is started directly or a test calls RunOn.

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/fs/local_file_system.h"
#include "common/plan/named_inputs.h"
#include "sdk/standalone/in_process.h"

namespace faro {
namespace {

using Writer = std::function<void(std::string_view)>;

// Forwards the contents of all files that a job creates to `write`, as one stream.
class PrintingFileSystem : public LocalFileSystem {
 public:
  explicit PrintingFileSystem(Writer write)
      : LocalFileSystem({.working_directory = fs::current_path()}), write_(std::move(write)) {}

  std::unique_ptr<Sink> Create(const std::string& /*path*/) override {
    return std::make_unique<Part>(write_);
  }

 private:
  struct Part : Sink {
    explicit Part(const Writer& writer) : write(writer) {}
    void Write(std::string_view bytes) override {
      write(bytes);
      size += bytes.size();
    }
    uint64_t Finish() override { return size; }

    const Writer& write;
    uint64_t size = 0;
  };

  Writer write_;
};

// Serves a test's in-memory texts as files. A file's path is its index in `texts`.
class TextFileSystem final : public PrintingFileSystem {
 public:
  TextFileSystem(std::span<const NamedText> texts, Writer write)
      : PrintingFileSystem(std::move(write)), texts_(texts) {}

  std::vector<InputFile> List(const std::string& pattern, const ListRules& /*rules*/) override {
    const auto& [input, text] = texts_[std::stoul(pattern)];
    return {{.path = pattern, .name = input.empty() ? "input" : input, .size = text.size()}};
  }

  std::unique_ptr<Source> Open(const InputFile& file, uint64_t offset) override {
    const std::string_view text = texts_[file.index].text;
    return std::make_unique<MemorySource>(text.substr(std::min(offset, text.size())));
  }

 private:
  std::span<const NamedText> texts_;
};

void AddInput(const std::string& name, const std::string& pattern, pb::JobSpec& spec) {
  pb::Input& input = *spec.add_inputs();
  input.set_name(name);
  input.set_pattern(pattern);
}

void PrintStep(const StepResult& step) {
  fmt::print(stderr, "{}{}: {}\n", step.name,
             step.round > 0 ? fmt::format(", round {}", step.round) : "",
             FormatQuantity(step.records, "record"));
}

// Runs the job, writes its result to `spec.output()`, and returns the job's notes.
std::vector<std::string> RunToOutput(internal::JobDefinition& job, const pb::JobSpec& spec) {
  if (spec.output() == "-") {
    const File out = File::Duplicate(STDOUT_FILENO, "stdout");
    PrintingFileSystem files([&](std::string_view bytes) { out.Write(bytes); });
    return internal::InProcessRun(job, spec, files, PrintStep).RunTasks().CollectNotes();
  }
  if (PathExists(spec.output())) {
    throw Error(ErrorKind::kBadInput, "the output {} exists; choose another", spec.output());
  }
  LocalFileSystem files({.working_directory = fs::current_path()});
  return internal::InProcessRun(job, spec, files, PrintStep).RunAndPublish().CollectNotes();
}

StepsResult RunOnTexts(internal::JobDefinition& job, std::span<const NamedText> inputs,
                       uint32_t reducers) {
  pb::JobSpec spec;
  *spec.mutable_description() = BuildJobDescription(job);
  for (const NamedText& named_text : inputs) {
    if (!std::ranges::contains(spec.description().input_names(), named_text.input)) {
      throw Error(ErrorKind::kUsage, "the job has no input named {}", QuoteText(named_text.input));
    }
    AddInput(named_text.input, std::to_string(spec.inputs_size()), spec);
  }
  spec.set_output("-");
  spec.set_reducers(reducers);

  StepsResult result;
  TextFileSystem files(inputs, [&](std::string_view bytes) { result.output += bytes; });
  internal::InProcessRun run(job, spec, files,
                             [&](const StepResult& step) { result.steps.push_back(step); });
  result.counters = run.RunTasks().counters();
  result.totals = run.ComputeTotals();
  return result;
}

}  // namespace

int JobBase::RunStandalone() {
  const std::string name = program_invocation_name;
  try {
    const std::vector<std::string> named_inputs = Params("input", "");
    pb::JobSpec spec;
    const pb::JobDescription& job = *spec.mutable_description() = BuildJobDescription(*definition_);
    if (definition_->command_line.help_requested()) {
      fmt::print(
          "Usage: {0} INPUT... [--input NAME=PATH]... --output DIR|- [--reducers N]\n\n"
          "This runs the job in one process, as for a debugger. To use every core, or a\n"
          "cluster: faro run {0} ...\n\n{1}",
          name, job.options_help());
      if (!job.example().empty()) fmt::print("\nExample:\n  {} {}\n", name, job.example());
      return 0;
    }
    for (const NamedInput& input : ResolveNamedInputs(job, named_inputs))
      AddInput(input.name, input.pattern, spec);
    const bool defaults_to_stdout = job.is_filter() || job.form() == pb::JobDescription::NOTHING;
    if (!output() && !defaults_to_stdout)
      throw Error(ErrorKind::kUsage, "name an output: --output DIR, or - for stdout");
    spec.set_output(output().value_or("-"));
    spec.set_reducers(reducers().value_or(0));
    for (const std::string& note : RunToOutput(*definition_, spec))
      fmt::print(stderr, "{}\n", EscapeForTerminal(note));
    return 0;
  } catch (const std::exception& error) {
    const bool is_usage = GetErrorKind(error) == ErrorKind::kUsage;
    fmt::print(stderr, "{}\n",
               EscapeForTerminal(is_usage ? fmt::format("{}: {} (see --help)", name, error.what())
                                          : error.what()));
    return is_usage ? 2 : 1;
  }
}

TestResult JobBase::RunOn(std::initializer_list<NamedText> inputs) {
  ReadCommonParams();
  StepsResult result = RunOnTexts(*definition_, inputs, reducers().value_or(0));
  return {std::move(result.output), std::move(result.counters)};
}

StepsResult Steps::RunOn(std::initializer_list<NamedText> inputs) {
  ReadCommonParams();
  return RunOnTexts(definition(), inputs, reducers().value_or(0));
}

}  // namespace faro
