#pragma once

#include <span>
#include <string>

#include "faro/internal/table_stages.h"
#include "table/io/cells.h"
#include "table/io/result_writer.h"

namespace faro::internal {

// Of the values that a column of the type gets in the result.
table::Value::Kind ResultKindOf(const ScalarType& type);

// Writes a reducer's typed rows. It keeps references to its arguments.
class ResultSink final : public ScalarSink {
 public:
  ResultSink(std::span<const OutputColumn> columns, table::CellEncoder& cells,
             table::ResultWriter& writer)
      : columns_(columns), cells_(cells), writer_(writer) {}

  void Write(std::span<const Scalar> row) override;

 private:
  table::Value ValueOf(const Scalar& cell, const ScalarType& type);

  std::span<const OutputColumn> columns_;
  table::CellEncoder& cells_;
  table::ResultWriter& writer_;
  Encoder row_;
  std::string digits_;
};

}  // namespace faro::internal
