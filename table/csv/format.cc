#include "table/csv/format.h"

#include <utility>

#include "table/csv/prescan.h"
#include "table/csv/row_reader.h"

namespace faro::table {
namespace {

class CsvFormat final : public Format {
 public:
  explicit CsvFormat(TableFormat options) : options_(std::move(options)) {}

  std::unique_ptr<Prescanner> NewPrescanner(const Projection& projection) const override {
    return std::make_unique<CsvPrescanner>(MakeRequest(projection));
  }

  TablePlan BuildPlan(const Projection& projection,
                      std::span<std::string> range_metadata_list) const override {
    return BuildCsvPlan(range_metadata_list, MakeRequest(projection));
  }

  std::unique_ptr<RowReader> NewReader(const Projection& projection,
                                       const TablePlan& plan) const override {
    CsvRequest request = MakeRequest(projection);
    const size_t table_column_count = request.reads_all_values() ? plan.columns.size() : 0;
    return std::make_unique<CsvRowReader>(std::move(request), table_column_count,
                                          plan.line_terminator);
  }

 private:
  CsvRequest MakeRequest(const Projection& projection) const {
    CsvRequest request{.format = options_,
                       .remaining_columns = projection.remaining_columns,
                       .only_lists_remaining = projection.only_lists_remaining};
    request.format.columns.clear();
    for (const Projection::NamedColumnRef& named : projection.named) {
      request.format.columns.push_back(named.name);
      request.literals.push_back(named.literal);
    }
    return request;
  }

  TableFormat options_;
};

}  // namespace

void ReadCsvOptions(JobBase& job, TableFormat& options) {
  options.ReadParams(job);
  for (std::string& prefix :
       job.Params("comment", "Keep leading lines that start so on top; repeat it")) {
    options.extra_comment_prefixes.push_back(std::move(prefix));
  }
}

std::unique_ptr<Format> NewCsvFormat(TableFormat options) {
  return std::make_unique<CsvFormat>(std::move(options));
}

}  // namespace faro::table
