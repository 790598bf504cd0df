#include "jobs/apply/map.h"

#include <fmt/core.h>

#include <algorithm>

#include "jobs/apply/pickle_writer.h"
#include "jobs/apply/shuffle.h"
#include "table/io/key_reader.h"

namespace faro::apply {
namespace {

class Mapper {
 public:
  Mapper(const Options& options, const Layout& layout, table::Records& records, RawEmitter& out)
      : options_(options),
        records_(records),
        out_(out),
        by_(records, options.by),
        order_(records, options.order),
        cells_(layout.for_command),
        last_file_(out.partitions(), UINT32_MAX) {
    if (records.is_sample()) return;
    for (const table::Field& field : layout.shown) shown_.push_back(&records.ReaderOf(field));
    for (const table::Field& field : layout.blank) blank_.push_back(&records.ReaderOf(field));
  }

  void Map() {
    while (records_.Next()) {
      if (!ReadKey()) continue;
      if (records_.is_sample()) {
        out_.EmitByKey(key_.bytes(), 0, {});
      } else if (ReadHead() && (options_.function ? ReadDict() : ReadCells())) {
        Emit();
      }
    }
  }

 private:
  // Each returns false if it has set the record aside.
  bool ReadKey() {
    key_.Clear();
    if (!by_.Append(key_)) return false;
    const size_t group_size = key_.size();
    if (!order_.Append(key_)) return false;
    table::AppendGroupSize(group_size, key_);
    return true;
  }

  bool ReadValue(table::FieldReader& reader, table::Value& value) {
    if (!records_.Read(reader, value)) return false;
    // A whole number of JSON is an int however long it is.
    if (value.kind == table::Value::Kind::kDecimal &&
        reader.field.kind == table::Value::Kind::kMissing) {
      value.kind = table::Value::Kind::kJsonNumber;
    }
    // The type `number` is a Decimal, with an exponent too.
    if (value.kind == table::Value::Kind::kJsonNumber &&
        reader.field.kind == table::Value::Kind::kDecimal) {
      value.kind = table::Value::Kind::kDecimal;
    }
    if (!options_.function || FitsPython(value)) return true;
    return records_.SetAside(fmt::format("column {}: Python's times have years from 1 to 9999",
                                         QuoteText(reader.field.name())));
  }

  bool ReadHead() {
    key_values_.Clear();
    for (table::FieldReader* const reader : by_.readers()) {
      table::Value value;
      if (!ReadValue(*reader, value)) return false;
      table::SerializeValue(value, key_values_);
    }
    const ShuffledRow row{.origin = {records_.file_range().file_index, records_.row().offset},
                          .key = key_values_.bytes(),
                          .line = options_.sets_groups_aside() ? records_.Line() : ""};
    value_.Clear();
    row.PackHead(value_);
    return true;
  }

  bool ReadDict() {
    PickleWriter pickle(value_);
    pickle.StartDict();
    for (size_t column = 0; column < shown_.size(); ++column) {
      table::Value value;
      if (!ReadValue(*shown_[column], value)) return false;
      pickle.AddColumnName(column);
      pickle.Add(value);
    }
    pickle.EndDict();
    return std::ranges::all_of(blank_, [this](auto* reader) { return CheckIsBlank(*reader); });
  }

  bool CheckIsBlank(table::FieldReader& reader) {
    table::Value value;
    return records_.Read(reader, value) &&
           (value.is_empty() ||
            records_.SetAside("a column without a name has a value; name it in the header, or "
                              "choose the columns with --columns"));
  }

  bool ReadCells() {
    for (size_t column = 0; column < shown_.size(); ++column) {
      if (!records_.AppendCell(*shown_[column], cells_, column, value_)) return false;
    }
    return true;
  }

  void Emit() {
    const int partition = out_.ComputePartition(key_.bytes(), 0);
    const FileRange& file_range = records_.file_range();
    if (std::exchange(last_file_[partition], file_range.file_index) != file_range.file_index) {
      out_.Emit(partition, "",
                std::string(ViewAsBytes(file_range.file_index)) + file_range.GetFileHandle());
    }
    out_.Emit(partition, key_.bytes(), value_.bytes());
  }

  const Options& options_;
  table::Records& records_;
  RawEmitter& out_;
  const table::KeyReader by_;
  const table::KeyReader order_;
  std::vector<table::FieldReader*> shown_;
  std::vector<table::FieldReader*> blank_;
  table::CellEncoder cells_;
  std::vector<uint32_t> last_file_;  // That each partition has been told of.

  Encoder key_;
  Encoder key_values_;
  Encoder value_;
};

}  // namespace

void AddMap(table::Command& command, const Options& options, const Layout& layout) {
  RawShuffle& shuffle = command.job().shuffle();
  shuffle.ranges = RawShuffle::Ranges::kBetweenGroups;
  shuffle.group_prefix = table::GroupSizeOf;
  shuffle.ungrouped = true;
  command.Map(options.input, [&](table::Records& records, RawEmitter& out) {
    Mapper(options, layout, records, out).Map();
  });
}

}  // namespace faro::apply
