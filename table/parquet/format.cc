#include "table/parquet/format.h"

#include "table/parquet/prescan.h"
#include "table/parquet/row_reader.h"

namespace faro::table {
namespace {

class ParquetFormat final : public Format {
 public:
  bool has_column_types() const override { return true; }

  std::unique_ptr<Prescanner> NewPrescanner(const Projection& projection) const override {
    return parquet::NewParquetPrescanner(projection);
  }

  TablePlan BuildPlan(const Projection& projection,
                      std::span<std::string> range_metadata_list) const override {
    return parquet::PlanParquetTable(projection, range_metadata_list);
  }

  std::unique_ptr<RowReader> NewReader(const Projection& projection,
                                       const TablePlan& plan) const override {
    return std::make_unique<parquet::ParquetRowReader>(projection, plan);
  }
};

}  // namespace

std::unique_ptr<Format> NewParquetFormat() { return std::make_unique<ParquetFormat>(); }

}  // namespace faro::table
