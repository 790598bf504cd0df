#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "faro/raw_job.h"
#include "table/io/cells.h"
#include "table/io/filter.h"
#include "table/io/input.h"
#include "table/io/input_report.h"
#include "table/keys/encoder.h"

namespace faro::table {

// Reads one field of each record, as a key, a value or a cell.
class FieldReader {
 public:
  FieldReader(Field described, KeyEncoder::Values values)
      : field(std::move(described)),
        encoder_(field.key, values, field.formats),
        is_watched_(!field.key.has_type) {}

  // For a caller that decides by itself what a bad value means.
  Caster& caster() { return encoder_.caster(); }

  const Field field;

 private:
  friend class Records;

  void Watch(const Value& value);

  KeyEncoder encoder_;
  bool is_watched_;
  InputReport::Looks looks_;
};

// The records of a map task that pass --where. It accounts for the rows that are none.
class Records {
 public:
  using Until = RowReader::ReadLimit;

  // Opens the first file range. Rows beyond a file range are neither counted nor set aside, since
  // another task does that.
  Records(RawJob& job, Input& input, FileRanges& file_ranges, Until until);

  // A sample has only the named columns, and only its keys matter.
  bool is_sample() const { return file_range_->is_sample; }
  const Fields& fields() const { return *fields_; }
  // Its keys compare only with those of the same format.
  FieldReader& ReaderOf(const Field& field);
  FieldReader& ReaderOf(const Field& field, KeyEncoder::Values values);

  // Both throw BadInput for a record that is bad and not to be set aside.
  bool Next() {
    while (!NextInFileRange()) {
      if (!NextFileRange()) return false;
    }
    return true;
  }
  bool NextInFileRange();
  bool NextFileRange();

  const FileRange& file_range() const { return *file_range_; }
  bool is_at_top() const { return is_at_top_; }  // No row of the file comes before the file range.
  const Row& row() const { return rows_->current(); }
  const Value& ValueOf(const FieldReader& reader) const { return row().values[reader.field.index]; }
  bool IsEmpty(const FieldReader& reader) const { return ValueOf(reader).is_empty(); }
  std::string Place() const { return rows_->FormatLocation(); }
  std::string_view Line() const { return rows_->GetLineText(); }

  // Each returns false if it has set the record aside, and throws BadInput if it may not.
  bool AppendKey(FieldReader& reader, Encoder& key) {
    const Value& value = ValueOf(reader);
    if (reader.is_watched_) reader.Watch(value);
    return (!IsLacking(reader.field, value) && reader.encoder_.Append(value, key)) ||
           SetAsideFor(reader.field, reader.encoder_.caster());
  }
  // The value as its type, which lasts until the reader is next used.
  bool Read(FieldReader& reader, Value& value);
  // Does both, and parses a time only once.
  bool ReadAndAppendKey(FieldReader& reader, Value& value, Encoder& key);
  bool ReadNumber(FieldReader& reader, std::optional<Number>& number);
  bool AppendCell(FieldReader& reader, CellEncoder& cells, size_t column, Encoder& row);
  // Records in the report whether the value is text in UTF-8 or in another encoding.
  void TrackEncoding(FieldReader& reader) const;
  // For a cause of the command's own.
  bool SetAside(std::string_view cause);

  // Call it once, after the last record.
  InputReport Finish();

 private:
  static bool IsLacking(const Field& field, const Value& value) {
    return value.kind == Value::Kind::kMissing && field.is_required;
  }

  void OpenFileRange();
  bool PassesFilters();
  void NoteColumnsFound();
  bool SetAsideFor(const Field& field, const Caster& caster);
  // Returns false if it may not.
  bool TrySetAside();
  [[noreturn]] void Refuse(std::string cause) const;

  RawJob& job_;
  Input& input_;
  FileRanges& file_ranges_;
  Until until_;
  const FileRange* file_range_ = nullptr;
  bool is_at_top_ = false;
  std::unique_ptr<RowReader> own_rows_;
  RowReader* rows_ = nullptr;

  std::optional<Fields> fields_;
  std::deque<FieldReader> readers_;
  std::deque<Filter> filters_;
  bool has_rows_ = false;
  std::vector<Slot> unfound_;  // That no row has had yet.

  // Of rows that start in the file ranges.
  uint64_t rows_read_ = 0;
  uint64_t filtered_ = 0;
  uint64_t rejected_ = 0;
};

// For records that a task after the maps has set aside.
void CountSetAside(JobBase& job, uint64_t records);
// For the job's last task: notes what the maps left out, and fails if that was too much.
void SummarizeRecords(Task& task, const InputOptions& options);
// How many records they passed on.
uint64_t RecordsKept(const Task& task);

}  // namespace faro::table
