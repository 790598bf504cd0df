#pragma once

#include <faro/raw_job.h>

#include "jobs/streaming/arguments.h"
#include "jobs/streaming/key_fields.h"

namespace faro::streaming {

// How records are formatted as a command's input lines, and how its output lines are parsed.
struct Protocol {
  bool writes_key = true;
  bool writes_value = true;
  std::string input_separator;

  bool reads_value = true;  // Otherwise the whole line is the key.
  std::string output_separator;
  int64_t key_fields = 1;

  RawRecord ParseLine(std::string_view line) const {
    size_t end = std::string_view::npos;
    size_t start = 0;
    for (int64_t field = 0; reads_value && field < key_fields; ++field) {
      end = output_separator.size() == 1 ? line.find(output_separator[0], start)
                                         : line.find(output_separator, start);
      if (end == std::string_view::npos) break;
      start = end + output_separator.size();
    }
    if (end == std::string_view::npos) return {line, {}};
    return {line.substr(0, end), line.substr(start)};
  }
};

// A mapper, combiner or reducer.
struct Step {
  enum class Kind { kIdentity, kCommand, kAggregate } kind = Kind::kIdentity;
  std::string role;
  std::string text;  // The command as the user specified it.
  std::vector<std::string> argv;
  Protocol protocol;
  bool may_stop_early = false;
  std::map<std::string, std::string> variables;  // User-defined environment variables.
};

// The settings that the arguments specify. The constructor also sets the job's options, and throws
// kUsage for invalid arguments.
struct Settings {
  explicit Settings(RawJob& owner);

  RawJob& job;
  Arguments arguments;

  std::string record_delimiter;  // Empty for lines.
  // Records of at least this size, including the terminator, are skipped.
  uint64_t min_skipped_length = 0;
  std::optional<char> key_value_separator;  // If unset, a record's key is its offset.

  Step mapper;
  Step combiner;
  Step reducer;
  bool shuffles = true;
  std::optional<KeyFields> partitioner;
  std::optional<KeyFields> comparator;

  bool discards_output = false;
  bool nonzero_exit_fails = true;

  // Whether the shuffled keys are offsets, which Hadoop treats as numbers.
  bool keys_are_offsets() const {
    return mapper.kind == Step::Kind::kIdentity && !key_value_separator;
  }

 private:
  void CheckUnsupportedProperties();
  void CheckAmbiguousPaths();
  void ReadInput();
  void ReadSplitting();
  void ReadSteps();
  void ReadOutput();
  Step ReadStep(const std::string& role, const std::string& side);
  void ReadCombiner();
  void ReadPartitioner();
  void ReadComparator();
  KeyFields ReadKeyFields(const std::string& options) const;
  // The maximum number of fields in a map output key, or 0 if that is unknown.
  size_t CountKeyFields() const;
  // Throws if the property is set to another class than `used_class`, which `option` selects.
  void CheckClassProperty(const std::string& name, const std::string& used_class,
                          std::string_view option) const;

  const Properties& properties_ = arguments.properties;
};

}  // namespace faro::streaming
