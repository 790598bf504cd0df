#pragma once

// The CSV prescan: finds each range's quote state, and checks that the files' headers match.

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>

#include "table/csv/layout.h"
#include "table/format.h"

namespace faro::table {

class CsvPrescanner final : public Prescanner {
 public:
  explicit CsvPrescanner(CsvRequest request) : request_(std::move(request)) {}

  Result Prescan(const FileRange& file_range) override;

 private:
  // Whether a header with `signature` and `line_end` must be sent to the plan task, given the
  // headers already sent.
  bool AdmitHeader(uint64_t signature, char line_end);

  CsvRequest request_;
  std::set<std::string> comments_sent_;
  std::set<char> line_ends_sent_;
  std::optional<uint64_t> first_signature_;
  bool has_sent_mismatch_ = false;
};

// The plan's header is a byte order mark if the first file has one, each distinct block of leading
// comments, and the first file's header.
TablePlan BuildCsvPlan(std::span<std::string> range_metadata_list, const CsvRequest& request);

}  // namespace faro::table
