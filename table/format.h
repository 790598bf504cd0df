#pragma once

// The interface of an input format. Its prescan runs as the job's RawJob::Prescan.

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "faro/file_ranges.h"
#include "table/row_reader.h"
#include "table/schema.h"

namespace faro::table {

// Prescans the file ranges of one task, in order. Data that their files share is stored only in the
// first range's metadata, so the metadata of every range must reach Format::BuildPlan.
class Prescanner {
 public:
  struct Result {
    std::string range_metadata;
    // The number of rows that readers skip and the plan's header omits, if the range starts the
    // file.
    uint64_t title_rows = 0;
  };

  virtual ~Prescanner() = default;

  // Throws BadInput if the file is not in this format, or lacks the projected columns.
  virtual Result Prescan(const FileRange& file_range) = 0;
};

// A format with its options. The format, the projection and the plan must outlive the prescanners
// and readers that are created from them.
class Format {
 public:
  virtual ~Format() = default;

  // Whether a file declares its columns and their types.
  virtual bool has_column_types() const { return false; }

  virtual std::unique_ptr<Prescanner> NewPrescanner(const Projection& projection) const = 0;
  // Takes the metadata of all ranges in input order, and reduces each to the few bytes that the
  // range's reader needs. Throws BadInput if the files do not form one table.
  virtual TablePlan BuildPlan(const Projection& projection,
                              std::span<std::string> range_metadata_list) const = 0;

  // `projection` may differ from the prescan's only in which values are raw. For samples, `plan` is
  // empty and the remaining columns are not needed.
  virtual std::unique_ptr<RowReader> NewReader(const Projection& projection,
                                               const TablePlan& plan) const = 0;
};

}  // namespace faro::table
