#include "table/io/input_options.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/text.h"
#include "table/compression.h"
#include "table/csv/format.h"
#include "table/keys/time_format.h"

namespace faro::table {
namespace {

void ReadFormatOptions(JobBase& job, InputOptions& options) {
  ReadFormat(job, "format",
             "csv, jsonl, parquet or access-log (default: by each file's name, or csv)",
             options.format, options.csv);
  ReadCsvOptions(job, options.csv);
  const bool header =
      job.Param("header", false, "The files have a header; say so if all columns are positions");
  const bool no_header = job.Param("no-header", false, "They have none");
  if (header && no_header) job.RejectParam("no-header", "excludes --header");
  if (no_header) options.csv.header = TableFormat::Header::kNone;
  options.csv.is_header_declared = header || no_header;
}

void ReadNumberOptions(JobBase& job, InputOptions& options) {
  NumberFormat& number = options.value_formats.number;
  if (job.Param("decimal-comma", false, "Numbers have a decimal comma")) number.decimal_mark = ',';
  number.thousands =
      job.Param<std::string>("thousands", "", "The character between a number's groups of three");
  if (number.thousands.find_first_of(std::string("0123456789eE+-") + number.decimal_mark) !=
      std::string::npos) {
    job.RejectParam("thousands",
                    "must differ from the decimal mark (see --decimal-comma), digits and signs");
  }
  options.csv.numbers_have_commas = number.decimal_mark == ',' || number.thousands == ",";
  options.nulls = job.Params("null", "A value that stands for null in any column; repeat it");
}

void ReadTimeOptions(JobBase& job, InputOptions& options) {
  const auto check = [&](std::string_view option, const std::string& format) {
    if (const std::string fault = FindTimeFormatError(format); !fault.empty()) {
      job.RejectParam(option, fault);
    }
  };
  options.value_formats.times = job.Params(
      "time-format", "As for strptime, with %f for a fraction; or epoch-ms (default ISO 8601)");
  for (const std::string& format : options.value_formats.times) check("time-format", format);

  for (const std::string& text :
       job.Params("time-format-of", "COLUMN=FORMAT: the same for one column; repeat it")) {
    const size_t equals = text.find('=');
    if (equals == std::string::npos) {
      job.RejectParam("time-format-of", QuoteText(text) + " is not COLUMN=FORMAT");
      continue;
    }
    options.time_formats.push_back(
        {ReadColumn(job, "time-format-of", text.substr(0, equals)), text.substr(equals + 1)});
    check("time-format-of", options.time_formats.back().format);
  }
}

void ReadColumnOptions(JobBase& job, InputOptions& options) {
  options.types = ReadColumns(job, "type", "COLUMN:TYPE, wherever the column is used; repeat it");
  for (const KeySpec& type : options.types) {
    if (type.has_type) continue;
    job.RejectParam("type", fmt::format("{} is not COLUMN:TYPE, with a type of {}",
                                        QuoteText(type.column), KeySpec::kTypeNames));
  }
  for (const std::string& text :
       job.Params("where", "Keep only rows for which 'COLUMN[:TYPE]OP VALUE' holds; repeat it")) {
    if (const std::optional<Condition> condition = Condition::Parse(text)) {
      options.conditions.push_back(*condition);
    } else {
      job.RejectParam("where", QuoteText(text) +
                                   " is not COLUMN[:TYPE]OP VALUE, with one of = != < <= > >=; in "
                                   "a shell, put it in quotes");
    }
  }
}

void ReadRejectOptions(JobBase& job, InputOptions& options) {
  options.rejects = job.Param<std::string>("rejects", "", "A file for records that cannot be read");
  job.options().side_output = options.rejects;
  if (!GetCompressionFromName(options.rejects).empty() ||
      ExtensionOfName(options.rejects) == ".parquet") {
    job.RejectParam("rejects", "writes plain text, so choose a name that says so");
  }
  if (const auto most =
          job.OptionalParam<uint64_t>("max-rejects", "Fail if there are more of them")) {
    options.max_rejects = *most;
    if (options.rejects.empty()) job.RejectParam("max-rejects", "needs --rejects FILE");
  }
}

}  // namespace

InputOptions::InputOptions(JobBase& job) {
  ReadFormatOptions(job, *this);
  ReadNumberOptions(job, *this);
  ReadTimeOptions(job, *this);
  ReadColumnOptions(job, *this);
  ReadRejectOptions(job, *this);
}

void ReadFormat(JobBase& job, std::string_view option, std::string_view help,
                std::optional<FormatKind>& format, TableFormat& csv) {
  const auto name = job.OptionalParam<std::string>(option, help);
  if (!name) return;
  format = FormatNamed(*name == "tsv" ? "csv" : *name);
  if (!format)
    job.RejectParam(option, QuoteText(*name) + " is not csv, jsonl, parquet or access-log");
  if (*name == "tsv") csv.delimiter = '\t';
}

KeySpec ReadColumn(JobBase& job, std::string_view option, std::string_view text) {
  KeySpec key = KeySpec::Parse(text);
  const std::string head = key.column.substr(0, key.column.find(':'));
  if (key.position == 0 && head.find_first_not_of("0123456789") == std::string::npos) {
    job.RejectParam(option, fmt::format("{} is not COLUMN[:TYPE][:desc][:empty-first], with a name "
                                        "or a position from 1, and a type of {}",
                                        QuoteText(text), KeySpec::kTypeNames));
  }
  return key;
}

std::vector<KeySpec> ReadColumns(JobBase& job, std::string_view option, std::string_view help) {
  std::vector<KeySpec> columns;
  for (const std::string& text : job.Params(option, help)) {
    columns.push_back(ReadColumn(job, option, text));
  }
  return columns;
}

std::vector<KeySpec> ReadColumnList(JobBase& job) {
  std::vector<KeySpec> columns;
  for (const std::string& list :
       job.Params("columns", "A,B:TYPE: keep only these columns, in this order")) {
    if (list.empty()) job.RejectParam("columns", "names no column");
    for (std::string_view rest = list; !rest.empty();) {
      const size_t comma = FindOutsideQuotedName(rest, ",");
      columns.push_back(ReadColumn(job, "columns", TrimWhitespace(rest.substr(0, comma))));
      if (comma == std::string_view::npos) break;
      rest.remove_prefix(comma + 1);
    }
  }
  return columns;
}

}  // namespace faro::table
