#include "jobs/table_join/map.h"

#include "jobs/table_join/shuffle.h"
#include "table/serialized_value.h"

namespace faro::table_join {
namespace {

class SideMapper {
 public:
  SideMapper(table::Command& command, const Options& options, const Layout& layout,
             const Side& side, table::Records& records)
      : command_(command),
        options_(options),
        records_(records),
        is_right_(&side == &options.right),
        keeps_lone_(is_right_ ? options.keeps_lone_right() : options.keeps_lone_left()),
        unmatched_(command.job().Counter(is_right_ ? kUnmatchedRight : kUnmatchedLeft)) {
    const auto reader_of = [&](table::Slot slot) {
      // The sides may differ in format.
      return &records.ReaderOf(KeyField(side.input, records.fields(), slot),
                               table::KeyEncoder::Values::kAnyKind);
    };
    for (const table::Slot slot : side.keys) keys_.push_back(reader_of(slot));
    if (side.asof) asof_ = reader_of(*side.asof);
    if (records.is_sample()) return;

    for (const Layout::Run& run : layout.runs) {
      if (run.is_right == is_right_) {
        runs_.emplace_back(records, run.fields, command.cells(), run.first_column);
      } else if (is_right_ && keeps_lone_) {
        StandIns& stand_ins = stand_ins_.emplace_back(run.first_column);
        for (const std::optional<table::Field>& field : run.stand_ins) {
          stand_ins.readers.push_back(field ? &records.ReaderOf(*field) : nullptr);
        }
      }
    }
  }

  void Map(RawEmitter& out) {
    while (records_.Next()) {
      if (!ReadKey()) continue;
      if (is_lone_ && !keeps_lone_) {
        unmatched_.Add();
        continue;
      }
      value_.Clear();
      if (records_.is_sample() || ReadValue()) out.EmitByKey(key_.bytes(), 0, value_.bytes());
    }
  }

 private:
  // For a run of the left's columns: a reader of the right's key, or null for an empty cell.
  struct StandIns {
    size_t first_column;
    std::vector<table::FieldReader*> readers;
  };

  bool ReadKey() {
    key_.Clear();
    is_lone_ = false;
    const auto append = [&](table::FieldReader& reader) {
      is_lone_ = is_lone_ || records_.IsEmpty(reader);
      records_.TrackEncoding(reader);
      return records_.AppendKey(reader, key_);
    };
    for (table::FieldReader* const reader : keys_) {
      if (!append(*reader)) return false;
    }
    const size_t group_size = key_.size();
    if (options_.tolerance && !is_lone_ && !records_.IsEmpty(*asof_)) {
      if (!options_.tolerance->AppendKey(records_, *asof_, key_, position_)) return false;
    } else if (asof_ != nullptr && !append(*asof_)) {
      return false;
    }
    const Tag of_right = is_lone_ ? Tag::kLoneRight : Tag::kRight;
    const Tag of_left = is_lone_ ? Tag::kLoneLeft : Tag::kLeft;
    table::SerializeTrivial(is_right_ ? of_right : of_left, key_);
    table::AppendGroupSize(group_size, key_);
    return true;
  }

  bool ReadValue() {
    if (options_.tolerance && !is_lone_) table::SerializeTrivial(position_.value(), value_);
    for (const table::CellReader& run : runs_) {
      table::TextSerializer cells(value_);
      if (!run.Append(value_)) return false;
      cells.End();
    }
    return std::ranges::all_of(stand_ins_, [&](const StandIns& run) { return ReadStandIns(run); });
  }

  bool ReadStandIns(const StandIns& run) {
    table::TextSerializer cells(value_);
    size_t column = run.first_column;
    for (table::FieldReader* const reader : run.readers) {
      if (reader == nullptr) {
        command_.cells().Append(column, table::Value::MakeNull(), value_);
      } else if (!records_.AppendCell(*reader, command_.cells(), column, value_)) {
        return false;
      }
      ++column;
    }
    cells.End();
    return true;
  }

  table::Command& command_;
  const Options& options_;
  table::Records& records_;
  const bool is_right_;
  const bool keeps_lone_;
  const Counter unmatched_;

  std::vector<table::FieldReader*> keys_;
  table::FieldReader* asof_ = nullptr;
  std::vector<table::CellReader> runs_;
  std::vector<StandIns> stand_ins_;

  bool is_lone_ = false;
  std::optional<table::Position> position_;
  Encoder key_;
  Encoder value_;
};

}  // namespace

void AddMaps(table::Command& command, const Options& options, const Layout& layout) {
  for (const Side* const side : {&options.left, &options.right}) {
    command.Map(side->input, [&, side](table::Records& records, RawEmitter& out) {
      SideMapper(command, options, layout, *side, records).Map(out);
    });
  }
}

}  // namespace faro::table_join
