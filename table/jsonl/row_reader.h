#pragma once

#include <string_view>
#include <vector>

#include "common/base/buffer.h"
#include "table/jsonl/member_finder.h"
#include "table/jsonl/object_parser.h"
#include "table/lines/line_row_reader.h"

namespace faro::table {

class JsonRowReader final : public LineRowReader {
 public:
  JsonRowReader(const Projection& projection, const TablePlan& plan);

 private:
  void Parse(const FileRangeLines& line) override;

  ObjectParser parser_;
  MemberFinder finder_;
  std::vector<Value> values_;
  Buffer rewritten_;  // Storage for the text of unescaped and minified values.
};

}  // namespace faro::table
