#include "table/jsonl/format.h"

#include "table/jsonl/prescan.h"
#include "table/jsonl/row_reader.h"

namespace faro::table {
namespace {

class JsonLinesFormat final : public Format {
 public:
  std::unique_ptr<Prescanner> NewPrescanner(const Projection& projection) const override {
    return NewJsonPrescanner(projection);
  }

  TablePlan BuildPlan(const Projection& projection,
                      std::span<std::string> range_metadata_list) const override {
    return BuildJsonPlan(projection, range_metadata_list);
  }

  std::unique_ptr<RowReader> NewReader(const Projection& projection,
                                       const TablePlan& plan) const override {
    return std::make_unique<JsonRowReader>(projection, plan);
  }
};

}  // namespace

std::unique_ptr<Format> NewJsonLinesFormat() { return std::make_unique<JsonLinesFormat>(); }

}  // namespace faro::table
