#include "table/io/input_plan.h"

#include <cstdint>
#include <tuple>

#include "table/io/list_codec.h"

namespace faro {

template <>
struct ValueCodec<table::Column> {
  using Parts = ValueCodec<
      std::tuple<std::string, table::Value::Kind, std::string, bool, bool, bool, int64_t>>;

  static void Encode(const table::Column& column, Encoder& out) {
    Parts::Encode({column.name, column.kind, column.raw_type, column.is_untyped, column.is_hidden,
                   column.is_literal, column.column_index ? int64_t{*column.column_index} : -1},
                  out);
  }

  static table::Column Decode(Decoder& in) {
    table::Column column;
    int64_t place = -1;
    std::tie(column.name, column.kind, column.raw_type, column.is_untyped, column.is_hidden,
             column.is_literal, place) = Parts::Decode(in);
    if (place >= 0) column.column_index = place;
    return column;
  }
};

namespace table {
namespace {

using PlanScalars =
    ValueCodec<std::tuple<std::string, char, std::string, uint64_t, bool, std::string, bool>>;

}  // namespace

void FileKind::Encode(Encoder& out) const {
  ValueCodec<FormatKind>::Encode(format, out);
  EncodeList(partitions, out);
}

FileKind FileKind::Decode(Decoder& in) {
  return {ValueCodec<FormatKind>::Decode(in), DecodeList<std::string>(in)};
}

void InputPlan::Encode(Encoder& out) const {
  files.Encode(out);
  EncodeList(table.named, out);
  EncodeList(table.columns, out);
  PlanScalars::Encode({table.header, table.delimiter, table.metadata, table.reader_memory,
                       table.is_found_by_name, table.line_terminator, has_csv_extension},
                      out);
}

InputPlan InputPlan::Decode(Decoder& in) {
  InputPlan plan{.files = FileKind::Decode(in)};
  TablePlan& table = plan.table;
  table.named = DecodeList<Column>(in);
  table.columns = DecodeList<Column>(in);
  std::tie(table.header, table.delimiter, table.metadata, table.reader_memory,
           table.is_found_by_name, table.line_terminator, plan.has_csv_extension) =
      PlanScalars::Decode(in);
  return plan;
}

}  // namespace table
}  // namespace faro
