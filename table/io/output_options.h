#pragma once

#include <optional>

#include "faro/job_base.h"
#include "table/io/formats.h"
#include "table/io/input_plan.h"

namespace faro::table {

// What the user says of the table to write.
class OutputOptions {
 public:
  // Reads them from the command line, and tells the job the compression that they imply.
  explicit OutputOptions(JobBase& job);

  // For rows that are written anew.
  FormatKind FormatFor(FormatKind input) const;
  char DelimiterFor(const InputPlan& input) const;
  // Whether text of the input's format is wanted, so that its records may stay as they are.
  bool KeepsFormat(FormatKind input) const;

  // Whether the delimiter that is wanted depends on the input's.
  bool may_change_delimiter() const { return format_ == FormatKind::kCsv; }
  bool is_printed() const { return is_printed_; }
  bool asks_for_parquet() const { return format_ == FormatKind::kParquet; }
  bool may_be_parquet() const { return FormatFor(FormatKind::kParquet) == FormatKind::kParquet; }

 private:
  std::optional<FormatKind> format_;
  bool is_from_name_ = true;  // And not from --output-format.
  bool is_tsv_ = false;
  bool is_printed_ = false;
};

}  // namespace faro::table
