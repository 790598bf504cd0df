#pragma once

#include <array>
#include <charconv>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "faro/fields.h"
#include "faro/options.h"
#include "faro/task.h"

namespace faro {

namespace internal {
struct JobDefinition;
}

// A handle to a counter value that is local to this task. The job's total is the sum over the
// committed attempts, one per task.
class Counter {
 public:
  explicit Counter(int64_t* value) : value_(value) {}
  // Wraps around instead of overflowing.
  void Add(int64_t amount = 1) const { __builtin_add_overflow(*value_, amount, value_); }

 private:
  int64_t* value_;
};

struct NamedText {
  std::string input;
  std::string text;
};

struct TestResult {
  std::string output;  // The concatenated parts, in order.
  std::map<std::string, int64_t> counters;
};

// The base of every job: a command line, counters and Run. The code before Run executes once at
// submission and again in every task, so do expensive initialization inside the task's function.
class JobBase {
 public:
  JobBase(int argc, char** argv, JobOptions options = {});
  // For tests. `arguments` are the job's own options, without the program name.
  explicit JobBase(const std::vector<std::string>& arguments = {}, JobOptions options = {});
  JobBase(const JobBase&) = delete;
  JobBase& operator=(const JobBase&) = delete;
  ~JobBase();

  // Returns the value of the job's option `--name`: text, a number, or for a bool whether it is
  // present. An unknown, missing or malformed option fails the job at submission.
  template <class T>
  T Param(std::string_view name, T default_value, std::string_view help) {
    return ReadParam<T>(name, AppendDefaultToHelp(help, FormatDefaultValue(default_value)), false)
        .value_or(std::move(default_value));
  }
  template <class T>
  std::optional<T> OptionalParam(std::string_view name, std::string_view help) {
    return ReadParam<T>(name, help, false);
  }
  template <class T>
  T RequiredParam(std::string_view name, std::string_view help) {
    return ReadParam<T>(name, help, true).value_or(T{});
  }
  // Returns the value of an option that must be one of `allowed_values`. The first is the default.
  std::string_view Choice(std::string_view name,
                          std::initializer_list<std::string_view> allowed_values,
                          std::string_view help);

  // Returns every value of a repeatable option.
  std::vector<std::string> Params(std::string_view name, std::string_view help);
  // Fails the job at submission with a usage error for the option `--name`.
  void RejectParam(std::string_view name, std::string_view cause);
  // The values of --reducers and --output, or nullopt if the user omitted them.
  std::optional<uint32_t> reducers();
  std::optional<std::string> output();

  // Returns the arguments that no option has consumed, for a job that parses its own command line.
  std::vector<std::string> TakeArguments();
  // Fails the job at submission with `cause` as a usage error.
  void RejectArguments(std::string_view cause);
  // Fails the job at submission because `argument` is an unknown option. The message suggests a
  // similar one from `known_options` or from faro's own options.
  void RejectOption(std::string argument, std::vector<std::string> known_options);

  // Copies the file or directory `path` from the submitting host into each task's working
  // directory, as `name`, which defaults to its base name. Returns its path in this process.
  std::string SideFile(const std::string& path, std::string name = "");

  // The options may be modified until Run is called.
  JobOptions& options();

  faro::Counter Counter(std::string_view name);
  // The running task. Valid only within a function that Run calls.
  Task& task();

  // Performs the role that this process was started for: describes the job to the client, runs one
  // task for a worker, or, if started directly, runs the whole job. Returns main's exit status.
  [[nodiscard]] int Run();

  // For tests. Runs the whole job in this process, on the text of its input or of each named input.
  // Throws the error that would have failed the job.
  TestResult RunOn(std::string_view input) { return RunOn({{"", std::string(input)}}); }
  TestResult RunOn(std::initializer_list<NamedText> inputs);

 protected:
  internal::JobDefinition& definition() { return *definition_; }
  void ReadCommonParams();

 private:
  template <class T>
  std::optional<T> ReadParam(std::string_view name, std::string_view help, bool required) {
    const auto text = FindParam(name, help, !std::same_as<T, bool>, required);
    if (!text) return {};
    if constexpr (std::same_as<T, bool>) {
      return true;
    } else if constexpr (std::is_arithmetic_v<T>) {
      try {
        return get<0>(Parse<T>(*text));
      } catch (const BadRecord& error) {
        RejectParam(name, error.what());
        return {};
      }
    } else {
      return T(*text);
    }
  }

  // Returns "" for a type whose default --help does not show.
  template <class T>
  static std::string FormatDefaultValue(const T& default_value) {
    if constexpr (std::is_arithmetic_v<T> && !std::same_as<T, bool>) {
      std::array<char, 64> text{};
      return {text.data(),
              std::to_chars(text.data(), text.data() + text.size(), default_value).ptr};
    } else if constexpr (std::convertible_to<const T&, std::string_view> && !std::is_pointer_v<T>) {
      return std::string(std::string_view(default_value));
    } else {
      return "";
    }
  }
  static std::string AppendDefaultToHelp(std::string_view help, std::string_view default_value);

  int RunStandalone();
  std::optional<std::string_view> FindParam(std::string_view name, std::string_view help,
                                            bool takes_value, bool required);

  std::unique_ptr<internal::JobDefinition> definition_;
};

}  // namespace faro
