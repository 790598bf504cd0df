#include "table/io/records.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/text.h"

namespace faro::table {
namespace {

constexpr const char* kRecords = "map_input_records";
constexpr const char* kTitleRows = "rows_above_header";
constexpr const char* kBlankRows = "blank_rows";
constexpr const char* kCommentRows = "comment_rows";
constexpr const char* kRepeatedHeaders = "repeated_headers";
constexpr const char* kSuspectRows = "suspect_rows";
constexpr const char* kFiltered = "filtered_records";
constexpr const char* kRejected = "rejected_records";

}  // namespace

void FieldReader::Watch(const Value& value) {
  if (value.is_empty()) return;
  if (value.is_number()) {
    looks_.numbers = true;
  } else if (encoder_.caster().IsNumericText(value)) {
    looks_.numbers_in_text = true;
  } else {
    looks_.other_text = true;
    is_watched_ = false;
  }
}

Records::Records(RawJob& job, Input& input, FileRanges& file_ranges, Until until)
    : job_(job), input_(input), file_ranges_(file_ranges), until_(until) {
  file_ranges.Advance();  // No split is empty.
  file_range_ = &file_ranges.current();
  if (is_sample()) {
    rows_ = &input.ReaderOfSample(*file_range_);
    OpenFileRange();
    fields_.emplace(input.FieldsOfSample(*file_range_, rows_->schema()));
  } else {
    own_rows_ = input.NewReader();
    rows_ = own_rows_.get();
    OpenFileRange();
    fields_.emplace(input.fields());
    for (Slot slot = 0; slot < input.uses().size(); ++slot) unfound_.push_back(slot);
  }
  for (const Input::Where& where : input.conditions()) {
    filters_.emplace_back(where.condition, fields_->Of(where.slot));
  }
}

FieldReader& Records::ReaderOf(const Field& field) {
  return ReaderOf(field, fields_->key_values());
}

FieldReader& Records::ReaderOf(const Field& field, KeyEncoder::Values values) {
  return readers_.emplace_back(field, values);
}

bool Records::NextInFileRange() {
  const Row& current = row();
  while (rows_->Advance()) {
    if (!current.is_beyond_file_range) ++rows_read_;
    if (!current.error.empty()) [[unlikely]] {
      SetAside(current.error);
      continue;
    }
    if (!unfound_.empty()) NoteColumnsFound();
    if (!filters_.empty() && !PassesFilters()) continue;
    if (!current.ambiguity.empty()) [[unlikely]] {
      SetAside(current.ambiguity);
      continue;
    }
    return true;
  }
  return false;
}

bool Records::NextFileRange() {
  if (!file_ranges_.Advance()) return false;
  file_range_ = &file_ranges_.current();
  OpenFileRange();
  return true;
}

bool Records::Read(FieldReader& reader, Value& value) {
  const Value& given = ValueOf(reader);
  Caster& caster = reader.encoder_.caster();
  if (IsLacking(reader.field, given)) return SetAsideFor(reader.field, caster);
  value = given;
  if (reader.field.key.has_type && !caster.Cast(given, value)) {
    return SetAsideFor(reader.field, caster);
  }
  // A short row of CSV still has the header's columns.
  if (value.kind == Value::Kind::kMissing && reader.field.is_untyped) value = Value::MakeNull();
  return true;
}

bool Records::ReadAndAppendKey(FieldReader& reader, Value& value, Encoder& key) {
  if (!Read(reader, value)) return false;
  if (reader.field.key.is_time() && value.is_time()) return reader.encoder_.Append(value, key);
  return AppendKey(reader, key);
}

bool Records::ReadNumber(FieldReader& reader, std::optional<Number>& number) {
  const Value& value = ValueOf(reader);
  Caster& caster = reader.encoder_.caster();
  number.reset();
  if (IsLacking(reader.field, value)) return SetAsideFor(reader.field, caster);
  return value.is_empty() || caster.ReadNumber(value, number.emplace()) ||
         SetAsideFor(reader.field, caster);
}

bool Records::AppendCell(FieldReader& reader, CellEncoder& cells, size_t column, Encoder& row) {
  const KeySpec& key = reader.field.key;
  const Value& given = ValueOf(reader);
  Value cast;
  bool is_cast = key.has_type || given.kind == Value::Kind::kMissing;
  if (is_cast && !Read(reader, cast)) return false;
  if (given.is_empty() && reader.field.is_empty_null) {
    cast = Value::MakeNull();
    is_cast = true;
  }
  const bool keeps_spelling =
      given.kind == Value::Kind::kText && cells.keeps_spelling() && !key.is_truncated();
  try {
    cells.Append(column, is_cast && !keeps_spelling ? cast : given, row);
    return true;
  } catch (const BadRecord& error) {
    return SetAside(fmt::format("column {}: {}", QuoteText(key.column), error.what()));
  }
}

void Records::TrackEncoding(FieldReader& reader) const {
  const Value& value = ValueOf(reader);
  if (value.kind != Value::Kind::kText || IsAscii(value.text)) return;
  if (IsUtf8(value.text)) {
    reader.looks_.non_ascii_utf8 = true;
  } else if (reader.looks_.non_utf8_file.empty()) {
    reader.looks_.non_utf8_file = file_range_->name;
  }
}

bool Records::SetAside(std::string_view cause) {
  if (!TrySetAside()) Refuse(std::string(cause) + "; --rejects FILE sets such records aside");
  return false;
}

InputReport Records::Finish() {
  const auto count = [&](const char* counter, uint64_t amount) {
    job_.Counter(counter).Add(static_cast<int64_t>(amount));
  };
  count(kRecords, rows_read_ - rejected_);
  count(kRejected, rejected_);
  count(kTitleRows, rows_->skipped().titles);
  count(kBlankRows, rows_->skipped().blank);
  if (const uint64_t rows = rows_->skipped().repeated_headers) count(kRepeatedHeaders, rows);
  if (const uint64_t rows = rows_->skipped().suspect) count(kSuspectRows, rows);
  if (rows_->skipped().comments > 0) count(kCommentRows, rows_->skipped().comments);
  if (!filters_.empty()) count(kFiltered, filtered_);

  InputReport report{.has_rows = has_rows_};
  for (Slot slot = 0; slot < input_.uses().size(); ++slot) {
    report.Add(fields_->Of(slot).name(),
               {.is_in_a_record = std::ranges::count(unfound_, slot) == 0});
  }
  const auto add_number_forms = [&](const Field& field, const Caster& caster) {
    for (const std::string& unit : caster.units()) report.Add(field.name(), {.unit = unit});
    if (field.formats.may_have_thousands_points) {
      report.Add(field.name(), {.points = caster.point_evidence()});
    }
  };
  for (const Filter& filter : filters_) add_number_forms(filter.field(), filter.caster());
  for (const FieldReader& reader : readers_) {
    add_number_forms(reader.field, reader.encoder_.caster());
    if (reader.field.index < input_.uses().size()) {
      report.Add(reader.field.name(), {.looks = reader.looks_});
    }
  }
  return report;
}

void Records::OpenFileRange() {
  const RowReader::FileRangeInfo info = rows_->Open(*file_range_, until_);
  is_at_top_ = info.is_at_file_start;
  for (const std::string& note : info.notes) job_.task().AddNote(note);
}

bool Records::PassesFilters() {
  for (Filter& filter : filters_) {
    const Value& value = row().values[filter.field().index];
    const Filter::Verdict verdict =
        IsLacking(filter.field(), value) ? Filter::Verdict::kBadValue : filter.Judge(value);
    if (verdict == Filter::Verdict::kBadValue) return SetAsideFor(filter.field(), filter.caster());
    if (verdict == Filter::Verdict::kFails) {
      if (!row().is_beyond_file_range) ++filtered_;
      return false;
    }
  }
  return true;
}

void Records::NoteColumnsFound() {
  has_rows_ = true;
  std::erase_if(unfound_,
                [this](Slot slot) { return row().values[slot].kind != Value::Kind::kMissing; });
}

bool Records::SetAsideFor(const Field& field, const Caster& caster) {
  if (TrySetAside()) return false;
  const Value& value = row().values[field.index];
  const std::string cause =
      IsLacking(field, value)
          ? fmt::format(
                "the row {} has only {}; --rejects FILE sets such records aside, and --delimiter "
                "names another delimiter",
                QuoteRow(row().bytes), FormatQuantity(row().field_count, "field"))
          : caster.FormatCastError(value);
  Refuse(fmt::format("column {}: {}", QuoteText(field.name()), cause));
}

bool Records::TrySetAside() {
  if (row().is_beyond_file_range || is_sample()) return true;
  const InputOptions& options = input_.options();
  if (options.rejects.empty() || rejected_ == options.max_rejects) return false;
  ++rejected_;
  job_.task().side_output().Write(Line());
  return true;
}

void Records::Refuse(std::string cause) const {
  if (!input_.options().rejects.empty()) {
    cause += "; that is one more than --max-rejects allows";
  }
  throw BadInput(fmt::format("{}: {}", Place(), cause));
}

void CountSetAside(JobBase& job, uint64_t records) {
  job.Counter(kRejected).Add(static_cast<int64_t>(records));
}

void SummarizeRecords(Task& task, const InputOptions& options) {
  const auto rejected = static_cast<uint64_t>(task.Total(kRejected));
  if (rejected > options.max_rejects) {
    throw BadInput(fmt::format("{} would be set aside, which is more than --max-rejects allows",
                               FormatQuantity(rejected, "record")));
  }
  if (rejected > 0) {
    task.AddNote(fmt::format("note: set aside {} in {}", FormatQuantity(rejected, "record"),
                             options.rejects));
  }
  if (const int64_t count = task.Total(kTitleRows); count > 0) {
    task.AddNote("note: left out " + FormatQuantity(count, "row") + " above the header");
  }
  if (const int64_t count = task.Total(kBlankRows); count > 0) {
    task.AddNote("note: left out " + FormatQuantity(count, "blank row"));
  }
  if (const int64_t count = task.Total(kCommentRows); count > 0) {
    task.AddNote("note: left out " + FormatQuantity(count, "comment line"));
  }
  if (const int64_t count = task.Total(kFiltered); count > 0) {
    task.AddNote("note: --where left out " + FormatQuantity(count, "record"));
  }
  if (const int64_t count = task.Total(kRepeatedHeaders); count > 0) {
    task.AddNote("note: left out " + FormatQuantity(count, "repeated header"));
  }
  if (const int64_t count = task.Total(kSuspectRows); count > 0) {
    task.AddNote("note: --suspect-rows left out " + FormatQuantity(count, "row"));
  }
}

uint64_t RecordsKept(const Task& task) { return task.Total(kRecords) - task.Total(kFiltered); }

}  // namespace faro::table
