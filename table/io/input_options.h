#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "faro/job_base.h"
#include "faro/table.h"
#include "table/io/filter.h"
#include "table/io/formats.h"
#include "table/keys/caster.h"

namespace faro::table {

// What the user says of the tables to read.
struct InputOptions {
  struct TimeFormatOf {
    KeySpec column;
    std::string format;
  };

  // Reads them from the command line.
  explicit InputOptions(JobBase& job);

  std::optional<FormatKind> format;
  TableFormat csv;

  ValueFormats value_formats;
  std::vector<std::string> nulls;
  std::vector<TimeFormatOf> time_formats;
  std::vector<KeySpec> types;
  std::vector<Condition> conditions;

  std::string rejects;
  uint64_t max_rejects = UINT64_MAX;
};

// If `option` is given, sets the format that it names, and for tsv the delimiter.
void ReadFormat(JobBase& job, std::string_view option, std::string_view help,
                std::optional<FormatKind>& format, TableFormat& csv);

// COLUMN[:TYPE]..., given for `option`. It stops the job if that has no such form.
KeySpec ReadColumn(JobBase& job, std::string_view option, std::string_view text);
// Those of an option that may be repeated.
std::vector<KeySpec> ReadColumns(JobBase& job, std::string_view option, std::string_view help);
// Those of --columns.
std::vector<KeySpec> ReadColumnList(JobBase& job);

}  // namespace faro::table
