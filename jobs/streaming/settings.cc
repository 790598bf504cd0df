#include "jobs/streaming/settings.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>

#include "common/base/error.h"
#include "common/base/machine.h"
#include "common/base/text.h"
#include "jobs/streaming/variables.h"

namespace faro::streaming {
namespace {

constexpr std::string_view kHadoopPackage = "org.apache.hadoop.";
constexpr const char* kKeySeparator = "mapreduce.map.output.key.field.separator";

// Returns the simple name of the class `name`. Throws kUsage unless `name` is empty or is one of
// `supported_classes`, which are relative to kHadoopPackage.
std::string ValidateClassName(const std::string& name, std::string_view role,
                              std::initializer_list<std::string_view> supported_classes) {
  if (!name.empty() &&
      (!name.starts_with(kHadoopPackage) ||
       !std::ranges::contains(supported_classes, name.substr(kHadoopPackage.size())))) {
    throw Error(ErrorKind::kUsage,
                "the {} {} is not supported; Faro runs no Java, and has only {}{}", role, name,
                kHadoopPackage, fmt::join(supported_classes, fmt::format(", {}", kHadoopPackage)));
  }
  return name.substr(name.rfind('.') + 1);
}

bool IsJavaClassName(const std::string& text) {
  const size_t dot = text.rfind('.');
  return dot != std::string::npos && absl::ascii_isupper(text[dot + 1]) && text.size() - dot > 3 &&
         std::ranges::all_of(text, [](char c) {
           return absl::ascii_isalnum(c) || c == '.' || c == '_' || c == '$';
         });
}

void AddInputs(const std::string& list, std::vector<std::string>& inputs) {
  inputs.emplace_back();
  int brace_depth = 0;
  for (const char c : list) {
    brace_depth += c == '{' ? 1 : c == '}' ? -1 : 0;
    c == ',' && brace_depth <= 0 ? void(inputs.emplace_back()) : inputs.back().push_back(c);
  }
}

// If a delimiter can overlap itself, a record's start depends on all preceding bytes, so the file
// is unsplittable.
bool CanOverlapItself(std::string_view delimiter) {
  for (size_t size = 1; size < delimiter.size(); ++size) {
    if (delimiter.ends_with(delimiter.substr(0, size))) return true;
  }
  return false;
}

bool IsLocalFileSystem(const std::string& system) {
  return system == "local" || system.starts_with("file:");
}

bool HasFileSystemScheme(std::string_view path) {
  const size_t slash = path.find('/');
  return slash != std::string_view::npos && slash > 0 && path[slash - 1] == ':';
}

}  // namespace

Settings::Settings(RawJob& owner) : job(owner), arguments(owner) {
  CheckUnsupportedProperties();
  ReadInput();
  ReadSplitting();
  ReadSteps();
  if (shuffles) {
    ReadPartitioner();
    ReadComparator();
  }
  ReadOutput();
  CheckAmbiguousPaths();
}

// The shim sets FARO_CORE_SITE if it forwards the script's file commands to a real Hadoop.
void Settings::CheckAmbiguousPaths() {
  const std::string core_site = GetEnvironmentVariable("FARO_CORE_SITE");
  if (core_site.empty() || properties_.Find("fs.defaultFS")) return;
  Properties site;
  const bool is_complete = site.Load(core_site, core_site);
  const std::string system = site.GetTrimmed(
      "fs.defaultFS", is_complete ? "local" : "a file system that an included file may name");
  if (IsLocalFileSystem(system)) return;
  std::vector<std::string> paths = job.options().inputs;
  paths.push_back(job.options().output);
  for (const std::string& path : paths) {
    if (path.empty() || HasFileSystemScheme(path)) continue;
    throw Error(ErrorKind::kUsage,
                "{} has no scheme, so `hadoop fs` would look for it on {}, as {} says, and Faro "
                "on the local disk; write file:///... or s3a://... in the job and in the file "
                "commands, or take the real Hadoop off PATH and unset HADOOP_HOME",
                path, system, core_site);
  }
}

void Settings::CheckUnsupportedProperties() {
  if (const std::string system = properties_.GetTrimmed("fs.defaultFS", "local");
      !IsLocalFileSystem(system)) {
    throw Error(ErrorKind::kUsage,
                "the file system {} is not supported; use paths, file: or s3:", system);
  }
  for (const char* name :
       {"aggregate.max.num.unique.values", "mapreduce.input.pathFilter.class",
        "mapreduce.job.cache.archives", "mapreduce.job.cache.files", "mapreduce.map.debug.script",
        "mapreduce.map.skip.maxrecords", "mapreduce.reduce.debug.script",
        "mapreduce.reduce.skip.maxgroups", "stream.io.identifier.resolver.class",
        "stream.map.input.writer.class", "stream.map.output.reader.class",
        "stream.recordreader.class", "stream.reduce.input.writer.class",
        "stream.reduce.output.reader.class"}) {
    if (properties_.GetTrimmed(name, "0") != "0")
      throw Error(ErrorKind::kUsage, "{} is not supported", name);
  }
  for (const char* name :
       {"mapreduce.map.failures.maxpercent", "mapreduce.reduce.failures.maxpercent"}) {
    if (properties_.GetTrimmed(name, "0") != "0")
      arguments.AddWarning(fmt::format("{} has no effect: every task must succeed", name));
  }
  for (const auto& [name, option] : {std::pair("mapred.combiner.class", "combiner"),
                                     {"mapred.input.dir", "input"},
                                     {"mapred.mapper.class", "mapper"},
                                     {"mapred.reducer.class", "reducer"},
                                     {"mapreduce.input.fileinputformat.inputdir", "input"},
                                     {"mapreduce.job.combine.class", "combiner"},
                                     {"mapreduce.job.map.class", "mapper"},
                                     {"mapreduce.job.reduce.class", "reducer"},
                                     {"stream.addenvironment", "cmdenv"},
                                     {"stream.combine.streamprocessor", "combiner"},
                                     {"stream.map.streamprocessor", "mapper"},
                                     {"stream.reduce.streamprocessor", "reducer"},
                                     {"tmparchives", "archives"},
                                     {"tmpfiles", "files"}}) {
    if (!properties_.GetTrimmed(name).empty())
      throw Error(ErrorKind::kUsage, "{} is not supported; use -{}", name, option);
  }
  if (properties_.GetTrimmed("mapreduce.output.basename", "part") != "part") {
    throw Error(ErrorKind::kUsage,
                "mapreduce.output.basename is not supported; parts are named part-NNNNN");
  }
}

void Settings::CheckClassProperty(const std::string& name, const std::string& used_class,
                                  std::string_view option) const {
  const std::string value = properties_.GetTrimmed(name);
  if (!value.empty() && !(value.starts_with(kHadoopPackage) && value.ends_with("." + used_class))) {
    throw Error(ErrorKind::kUsage, "{}={} does not replace {}; use -{}", name, value, used_class,
                option);
  }
}

void Settings::ReadInput() {
  for (const std::string& list : arguments.GetValues("input"))
    AddInputs(list, job.options().inputs);
  if (job.options().inputs.empty()) throw Error(ErrorKind::kUsage, "-input is required");

  std::string format = arguments.GetFirstValue("inputformat");
  if (format == "TextInputFormat" || format == "KeyValueTextInputFormat")
    format.insert(0, fmt::format("{}mapred.", kHadoopPackage));
  format = ValidateClassName(
      format, "input format",
      {"mapred.TextInputFormat", "mapred.KeyValueTextInputFormat", "mapred.lib.NLineInputFormat"});
  if (format.empty()) format = "TextInputFormat";
  for (const char* name : {"mapred.input.format.class", "mapreduce.job.inputformat.class"})
    CheckClassProperty(name, format, "inputformat");
  mapper.protocol.writes_key =
      !properties_.GetBoolean("stream.map.input.ignoreKey", format == "TextInputFormat");

  // Each input format has one format-specific property.
  const auto is_format = [&](const std::string& owner, const char* property) {
    const std::string_view simple_name = std::string_view(owner).substr(owner.rfind('.') + 1);
    if (format != simple_name && properties_.Find(property)) {
      throw Error(ErrorKind::kUsage, "{} applies only with -inputformat {}{}", property,
                  kHadoopPackage, owner);
    }
    return format == simple_name;
  };
  if (const char* name = "mapreduce.input.keyvaluelinerecordreader.key.value.separator";
      is_format("mapred.KeyValueTextInputFormat", name)) {
    const std::string separator = properties_.GetSeparator(name);
    if (separator.size() != 1)
      throw Error(ErrorKind::kUsage, "{} must be one byte, not {}", name, QuoteText(separator));
    key_value_separator = separator.front();
  }
  if (const char* name = "mapreduce.input.lineinputformat.linespermap";
      is_format("mapred.lib.NLineInputFormat", name)) {
    job.options().hadoop->lines_per_split = properties_.GetInteger(name, 1, 1);
  }
  if (const char* name = "textinputformat.record.delimiter";
      is_format("mapred.TextInputFormat", name)) {
    record_delimiter = properties_.GetSeparator(name, "");
  }
  min_skipped_length =
      properties_.GetInteger("mapreduce.input.linerecordreader.line.maxlength", INT32_MAX, 1);
}

void Settings::ReadSplitting() {
  HadoopRules& rules = *job.options().hadoop;
  const std::string prefix = "mapreduce.input.fileinputformat.";
  if (properties_.GetBoolean(prefix + "input.dir.nonrecursive.ignore.subdirs", false))
    rules.subdirectories = HadoopRules::Subdirectories::kSkip;
  if (properties_.GetBoolean(prefix + "input.dir.recursive", false))
    rules.subdirectories = HadoopRules::Subdirectories::kRead;
  rules.min_split = CanOverlapItself(record_delimiter)
                        ? UINT64_MAX
                        : properties_.GetInteger(prefix + "split.minsize", 1, 0, INT64_MAX);
  rules.maps = properties_.GetInteger("mapreduce.job.maps", 1);
  rules.block_size = properties_.GetInteger("fs.local.block.size",
                                            static_cast<int64_t>(rules.block_size), 1, INT64_MAX);
}

Step Settings::ReadStep(const std::string& role, const std::string& side) {
  Step step{
      .role = role, .text = arguments.GetFirstValue(role), .argv = arguments.PrepareCommand(role)};
  if (role == "reducer" && step.text == "aggregate") {
    step.kind = Step::Kind::kAggregate;
  } else if (step.argv.size() == 1 && IsJavaClassName(step.text) &&
             !arguments.IsShipped(step.text)) {
    ValidateClassName(step.text, role,
                      {side == "map" ? "mapred.lib.IdentityMapper" : "mapred.lib.IdentityReducer"});
  } else if (!step.argv.empty()) {
    step.kind = Step::Kind::kCommand;
  }

  const auto has_values = [&](const std::string& stream) {
    const std::string form = absl::AsciiStrToLower(properties_.GetTrimmed(stream, "text"));
    if (form == "typedbytes" || form == "rawbytes")
      throw Error(ErrorKind::kUsage, "{} is not supported, as {} or with -io", form, stream);
    if (form != "text" && form != "keyonlytext")
      throw Error(ErrorKind::kUsage, "{} and -io take text or keyonlytext, not {}", stream, form);
    return form != "keyonlytext";
  };
  const std::string stream = "stream." + side;
  Protocol& protocol = step.protocol;
  protocol.writes_value = has_values(stream + ".input");
  protocol.writes_key = side != "map" || mapper.protocol.writes_key || !protocol.writes_value;
  protocol.input_separator = properties_.GetSeparator(stream + ".input.field.separator");
  protocol.reads_value = step.kind != Step::Kind::kCommand || has_values(stream + ".output");
  protocol.output_separator = properties_.GetSeparator(stream + ".output.field.separator");
  protocol.key_fields = properties_.GetInteger("stream.num." + side + ".output.key.fields", 1);
  step.may_stop_early =
      side == "map" && properties_.GetTrimmed("stream.minRecWrittenToEnableSkip_") == "0";
  step.variables = ReadUserVariables(properties_, side, arguments.GetValues("cmdenv"));

  TaskRetryOptions& retries =
      side == "map" ? job.options().map_retries : job.options().reduce_retries;
  retries = {static_cast<uint32_t>(
                 properties_.GetInteger("mapreduce." + side + ".maxattempts", 0, 0, 1000)),
             properties_.GetBoolean("mapreduce." + side + ".speculative", true)};
  return step;
}

void Settings::ReadSteps() {
  job.options().required_reducers = properties_.GetInteger("mapreduce.job.reduces", 1, 0, 100'000);
  shuffles = job.options().required_reducers > 0;
  mapper = ReadStep("mapper", "map");
  nonzero_exit_fails = properties_.GetBoolean("stream.non.zero.exit.is.failure", true);
  if (!arguments.GetFirstValue("io").empty() && !mapper.protocol.writes_value &&
      !key_value_separator && mapper.kind == Step::Kind::kCommand) {
    throw Error(
        ErrorKind::kUsage,
        "with -io keyonlytext the mapper would get each line's offset and not its text; use -D "
        "stream.map.output=keyonlytext, and likewise stream.reduce.input and stream.reduce.output");
  }
  if (!shuffles) return;
  reducer = ReadStep("reducer", "reduce");
  ReadCombiner();
  if (keys_are_offsets() &&
      (reducer.kind != Step::Kind::kIdentity || combiner.kind != Step::Kind::kIdentity)) {
    throw Error(ErrorKind::kUsage,
                "without a mapper command the keys are offsets, which Hadoop rejects as a type "
                "mismatch; pass -mapper cat");
  }
  if (mapper.kind != Step::Kind::kCommand && mapper.protocol.key_fields > 1) {
    throw Error(
        ErrorKind::kUsage,
        "stream.num.map.output.key.fields applies only to a mapper command; pass -mapper cat");
  }
  for (const Step* step : {&combiner, &reducer}) {
    if (!mapper.protocol.reads_value && step->kind == Step::Kind::kCommand &&
        step->protocol.writes_value) {
      throw Error(ErrorKind::kUsage,
                  "with stream.map.output=keyonlytext the {} would get (null) for each value; add "
                  "-D stream.reduce.input=keyonlytext",
                  step->role);
    }
  }
}

void Settings::ReadCombiner() {
  if (reducer.kind == Step::Kind::kAggregate) {
    if (const std::string explicit_combiner = arguments.GetFirstValue("combiner");
        !explicit_combiner.empty() && explicit_combiner != "aggregate") {
      throw Error(ErrorKind::kUsage, "-reducer aggregate has its own combiner; remove -combiner {}",
                  QuoteText(explicit_combiner));
    }
    combiner = reducer;
    return;
  }
  combiner = ReadStep("combiner", "reduce");
  combiner.variables = mapper.variables;  // The combiner runs in the map task.
  // The combiner's output is shuffled, so its keys must be parsed like the mapper's. The reducer's
  // field count would truncate them, and break a secondary sort.
  Protocol& protocol = combiner.protocol;
  if (!mapper.protocol.reads_value) protocol.reads_value = false;
  if (protocol.output_separator == mapper.protocol.output_separator)
    protocol.key_fields = mapper.protocol.key_fields;
}

// The count is known only if the separator that ends the key also separates the key's fields.
size_t Settings::CountKeyFields() const {
  const std::string separator = properties_.GetSeparator(kKeySeparator);
  const Protocol& protocol = mapper.protocol;
  if (mapper.kind == Step::Kind::kCommand)
    return protocol.reads_value && separator == protocol.output_separator ? protocol.key_fields : 0;
  return keys_are_offsets() || separator == std::string(1, *key_value_separator) ? 1 : 0;
}

KeyFields Settings::ReadKeyFields(const std::string& options) const {
  KeyFields fields(options, properties_.GetSeparator(kKeySeparator));
  const Protocol& protocol = mapper.protocol;
  if (fields.UsesSeparator() && !properties_.Find(kKeySeparator) &&
      protocol.output_separator != "\t" &&
      (protocol.key_fields > 1 || fields.fields_needed() > 1)) {
    throw Error(ErrorKind::kUsage,
                "{0} would count tab-separated fields, but stream.map.output.field.separator is "
                "{1}; add -D {2}={1}",
                QuoteText(options), QuoteText(protocol.output_separator), kKeySeparator);
  }
  if (const size_t field_count = CountKeyFields();
      field_count != 0 && fields.fields_needed() > field_count) {
    throw Error(ErrorKind::kUsage,
                "{0} names field {1}, but the key has only {2}; add {3}-D "
                "stream.num.map.output.key.fields={1}",
                QuoteText(options), fields.fields_needed(), FormatQuantity(field_count, "field"),
                mapper.kind == Step::Kind::kCommand ? "" : "-mapper cat and ");
  }
  return fields;
}

void Settings::ReadPartitioner() {
  const std::string name =
      ValidateClassName(properties_.GetTrimmed("mapred.partitioner.class"), "partitioner",
                        {"mapred.lib.HashPartitioner", "mapred.lib.KeyFieldBasedPartitioner"});
  const int64_t leading_field_count = properties_.GetInteger("num.key.fields.for.partition", 0);
  const std::string options =
      leading_field_count != 0
          ? fmt::format("-k1,{}", leading_field_count)
          : properties_.GetString("mapreduce.partition.keypartitioner.options");
  const std::string separator = properties_.GetSeparator(kKeySeparator);
  if (job.options().required_reducers == 1) {
    // No partitioner changes the result. Its fields still name the groups in the job's status.
    if (name == "KeyFieldBasedPartitioner") partitioner.emplace(options, separator);
    return;
  }
  CheckClassProperty("mapreduce.job.partitioner.class", name.empty() ? "HashPartitioner" : name,
                     "partitioner");
  if (name == "KeyFieldBasedPartitioner") {
    partitioner = ReadKeyFields(options);
  } else if (!KeyFields(options, separator).SelectsWholeKey(CountKeyFields())) {
    throw Error(ErrorKind::kUsage,
                "partitioning by {} needs -partitioner {}mapred.lib.KeyFieldBasedPartitioner",
                QuoteText(options), kHadoopPackage);
  }
}

void Settings::ReadComparator() {
  const auto is_key_field_comparator = [&](const std::string& property) {
    return ValidateClassName(properties_.GetTrimmed(property), "comparator",
                             {"mapred.lib.KeyFieldBasedComparator",
                              "mapreduce.lib.partition.KeyFieldBasedComparator",
                              "io.Text$Comparator"}) == "KeyFieldBasedComparator";
  };
  // Only validates the class, which has no effect on a command.
  is_key_field_comparator("mapreduce.job.output.group.comparator.class");
  const bool has_comparator = is_key_field_comparator("mapreduce.job.output.key.comparator.class");
  const std::string options = properties_.GetString("mapreduce.partition.keycomparator.options");
  if (options.empty()) return;
  if (keys_are_offsets()) {
    throw Error(ErrorKind::kUsage,
                "without a mapper command the keys are offsets, so sorting by {} needs -mapper cat",
                QuoteText(options));
  }
  if (has_comparator) {
    comparator = ReadKeyFields(options);
  } else if (!KeyFields(options, properties_.GetSeparator(kKeySeparator))
                  .SelectsWholeKey(CountKeyFields())) {
    throw Error(ErrorKind::kUsage,
                "sorting by {} needs -D "
                "mapreduce.job.output.key.comparator.class={}mapred.lib.KeyFieldBasedComparator",
                QuoteText(options), kHadoopPackage);
  }
}

void Settings::ReadOutput() {
  JobOptions& options = job.options();
  options.output = arguments.GetFirstValue("output");
  if (options.output.empty() && !job.output())
    throw Error(ErrorKind::kUsage, "-output is required");
  options.name = properties_.GetString("mapreduce.job.name");
  constexpr int64_t kCentury = int64_t{100} * 365 * 86'400'000;
  const int64_t timeout =
      properties_.GetInteger("mapreduce.task.timeout", 600'000, INT64_MIN, INT64_MAX);
  options.task_timeout_ms = timeout > 0 ? std::min(timeout, kCentury) : kCentury;

  options.separator = properties_.GetSeparator("mapreduce.output.textoutputformat.separator");
  discards_output = ValidateClassName(arguments.GetFirstValue("outputformat"), "output format",
                                      {"mapred.TextOutputFormat", "mapred.lib.NullOutputFormat"}) ==
                    "NullOutputFormat";
  for (const char* name : {"mapred.output.format.class", "mapreduce.job.outputformat.class"})
    CheckClassProperty(name, discards_output ? "NullOutputFormat" : "TextOutputFormat",
                       "outputformat");
  options.lazy_parts = discards_output || !arguments.GetValues("lazyOutput").empty();
  options.hadoop->success_marker =
      properties_.GetBoolean("mapreduce.fileoutputcommitter.marksuccessfuljobs", true);
  if (properties_.GetBoolean("mapreduce.output.fileoutputformat.compress", false)) {
    const std::string codec = ValidateClassName(
        properties_.GetTrimmed("mapreduce.output.fileoutputformat.compress.codec"), "codec",
        {"io.compress.DefaultCodec", "io.compress.DeflateCodec", "io.compress.GzipCodec",
         "io.compress.BZip2Codec", "io.compress.ZStandardCodec"});
    options.compression = codec == "GzipCodec"        ? "gz"
                          : codec == "BZip2Codec"     ? "bz2"
                          : codec == "ZStandardCodec" ? "zst"
                                                      : "deflate";
  }
}

}  // namespace faro::streaming
