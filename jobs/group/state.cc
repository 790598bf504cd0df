#include "jobs/group/state.h"

#include <fmt/core.h>

#include <algorithm>

#include "jobs/group/exact_sum.h"
#include "table/serialized_value.h"

namespace faro::group {
namespace {

using Kind = Aggregate::Kind;
using table::DeserializeText;
using table::DeserializeTrivial;
using table::SerializeText;
using table::SerializeTrivial;
using table::Value;

bool HasLasts(const Options& options) {
  return std::ranges::count(options.aggregates, Kind::kLast, &Aggregate::kind) > 0;
}

// Most counts in a shuffle are small.
void PackCount(uint64_t count, Encoder& out) {
  SerializeTrivial(static_cast<uint8_t>(std::min<uint64_t>(count, UINT8_MAX)), out);
  if (count >= UINT8_MAX) SerializeTrivial(count, out);
}

uint64_t UnpackCount(const char*& at) {
  const auto small = DeserializeTrivial<uint8_t>(at);
  return small < UINT8_MAX ? small : DeserializeTrivial<uint64_t>(at);
}

std::string_view OrderKeyOf(std::string_view row) {
  const char* at = row.data();
  return DeserializeText(at);
}

// Whether the last row so far, with the --order key `key`, remains so after a row with `later_key`.
bool StaysLast(std::string_view key, std::string_view later_key) {
  if (!key.empty() && key.front() != later_key.front()) return key.front() == 0;
  return later_key < key;
}

[[gnu::flatten]] void MergeSums(const char*& earlier, const char*& later, Encoder& out) {
  ExactSum sum = ExactSum::Unpack(earlier);
  sum.Add(ExactSum::Unpack(later));
  sum.Pack(out);
}

// An empty key stands for no value. Of equal values the earlier stays.
void MergeExtremes(Kind kind, const char*& earlier, const char*& later, Encoder& out) {
  const std::string_view key = DeserializeText(earlier);
  const std::string_view cell = DeserializeText(earlier);
  const std::string_view later_key = DeserializeText(later);
  const std::string_view later_cell = DeserializeText(later);
  const bool is_beyond = kind == Kind::kMin ? later_key < key : later_key > key;
  const bool later_wins = key.empty() || (!later_key.empty() && is_beyond);
  SerializeText(later_wins ? later_key : key, out);
  SerializeText(later_wins ? later_cell : cell, out);
}

}  // namespace

table::Field TermsOf(const table::Fields& fields, const Aggregate& aggregate) {
  table::Field field = fields.Of(aggregate.operand);
  if (!field.key.is_number()) field.key.SetType(table::KeySpec::Type::kNumber);
  return field;
}

StateReader::StateReader(const Options& options, table::Records& records, table::CellEncoder& cells)
    : records_(records), cells_(cells), by_(records, records.fields().Of(options.by_shown), cells) {
  const table::Fields& fields = records.fields();
  size_t column = options.first_aggregate_column();
  for (const Aggregate& aggregate : options.aggregates) {
    Operand operand{aggregate.kind, column++};
    switch (aggregate.kind) {
      case Kind::kCount:
        totals_.push_back(operand);
        break;
      case Kind::kSum:
      case Kind::kMean:
        operand.value = &records.ReaderOf(TermsOf(fields, aggregate));
        totals_.push_back(operand);
        break;
      case Kind::kMin:
      case Kind::kMax:
        operand.value = &records.ReaderOf(fields.Of(aggregate.operand));
        operand.shown = &records.ReaderOf(fields.Of(aggregate.shown));
        totals_.push_back(operand);
        break;
      case Kind::kFirst:
      case Kind::kLast:
        operand.shown = &records.ReaderOf(fields.Of(aggregate.shown));
        (aggregate.kind == Kind::kFirst ? firsts_ : lasts_).push_back(operand);
    }
  }
}

bool StateReader::Append(std::string_view order_key, Encoder& state) {
  if (!AppendRow(order_key, &by_, firsts_, state)) return false;
  if (!lasts_.empty() && !AppendRow(order_key, nullptr, lasts_, state)) return false;
  for (const Operand& operand : totals_) {
    if (operand.kind == Kind::kCount) {
      PackCount(1, state);
    } else if (operand.shown == nullptr ? !AppendSum(operand, state)
                                        : !AppendExtreme(operand, state)) {
      return false;
    }
  }
  return true;
}

bool StateReader::AppendRow(std::string_view order_key, const table::CellReader* by,
                            std::span<const Operand> operands, Encoder& state) {
  table::TextSerializer row(state);
  SerializeText(order_key, state);
  if (by != nullptr) {
    table::TextSerializer cells(state);
    if (!by->Append(state)) return false;
    cells.End();
  }
  for (const Operand& operand : operands) {
    if (!AppendCell(operand, state)) return false;
  }
  row.End();
  return true;
}

bool StateReader::AppendCell(const Operand& operand, Encoder& out) {
  table::TextSerializer cell(out);
  if (!records_.AppendCell(*operand.shown, cells_, operand.column, out)) return false;
  cell.End();
  return true;
}

[[gnu::flatten]] bool StateReader::AppendSum(const Operand& operand, Encoder& state) {
  table::FieldReader& reader = *operand.value;
  const bool is_mean = operand.kind == Kind::kMean;
  const auto append = [&](const ExactSum& sum, uint64_t terms) {
    if (is_mean) PackCount(terms, state);
    sum.Pack(state);
    return true;
  };

  // Text that is to be a plain number needs no cast, unless the output's type depends on it.
  Value value = records_.ValueOf(reader);
  const bool is_typed = cells_.needs_types() && !is_mean;
  const bool was_json_fraction = value.kind == Value::Kind::kJsonNumber;
  if (is_typed || reader.field.key.type != table::KeySpec::Type::kNumber) {
    if (!records_.Read(reader, value)) return false;
    if (is_typed)
      cells_.seen()[operand.column].Add(was_json_fraction ? Value::MakeDouble(0) : value);
  }
  if (value.kind == Value::Kind::kInteger) return append(ExactSum(value.integer), 1);
  if (value.kind == Value::Kind::kFloat || value.kind == Value::Kind::kDouble) {
    return append(ExactSum(value.real), 1);
  }

  std::optional<table::Number> number;
  if (!records_.ReadNumber(reader, number)) return false;
  if (!number) return append(ExactSum(), 0);
  if (ExactSum::CanAdd(*number)) return append(ExactSum(*number), 1);
  return records_.SetAside(
      fmt::format("column {}: a number to add may have {} digits, and an exponent of that size",
                  QuoteText(reader.field.name()), ExactSum::kMaxDigits));
}

bool StateReader::AppendExtreme(const Operand& operand, Encoder& state) {
  scratch_.Clear();
  if (!records_.AppendKey(*operand.value, scratch_)) return false;
  if (records_.IsEmpty(*operand.value)) {
    SerializeText("", state);
    SerializeText("", state);
    return true;
  }
  SerializeText(scratch_.bytes(), state);
  return AppendCell(operand, state);
}

StateMerger::StateMerger(const Options& options) : has_lasts_(HasLasts(options)) {
  for (const Aggregate& aggregate : options.aggregates) {
    if (aggregate.kind != Kind::kFirst && aggregate.kind != Kind::kLast) {
      totals_.push_back(aggregate.kind);
    }
  }
}

std::string_view StateMerger::Merge(std::string_view earlier_state, std::string_view later_state) {
  turn_ = 1 - turn_;
  Encoder& out = merged_[turn_];
  out.Clear();
  const char* earlier = earlier_state.data();
  const char* later = later_state.data();

  const std::string_view first = DeserializeText(earlier);
  const std::string_view later_first = DeserializeText(later);
  SerializeText(OrderKeyOf(later_first) < OrderKeyOf(first) ? later_first : first, out);
  if (has_lasts_) {
    const std::string_view last = DeserializeText(earlier);
    const std::string_view later_last = DeserializeText(later);
    SerializeText(StaysLast(OrderKeyOf(last), OrderKeyOf(later_last)) ? last : later_last, out);
  }
  for (const Kind kind : totals_) {
    if (kind == Kind::kCount || kind == Kind::kMean) {
      PackCount(UnpackCount(earlier) + UnpackCount(later), out);
    }
    if (kind == Kind::kSum || kind == Kind::kMean) MergeSums(earlier, later, out);
    if (kind == Kind::kMin || kind == Kind::kMax) MergeExtremes(kind, earlier, later, out);
  }
  return out.bytes();
}

StateWriter::StateWriter(const Options& options, const table::Result& result,
                         table::CellEncoder& cells)
    : options_(options), result_(result), cells_(cells), has_lasts_(HasLasts(options)) {
  for (const table::ValueStatistics& seen : cells.seen()) {
    is_integer_.push_back(cells.needs_types() && seen.InferType().kind == Value::Kind::kInteger);
  }
}

std::string_view StateWriter::CellsOfKeys(std::string_view state) {
  const char* at = state.data();
  const char* first = DeserializeText(at).data();
  DeserializeText(first);
  return DeserializeText(first);
}

void StateWriter::AppendAggregates(std::string_view state, Encoder& row) {
  const char* totals = state.data();
  DeserializeText(totals);
  const char* firsts = CellsOfKeys(state).end();
  const char* lasts = has_lasts_ ? OrderKeyOf(DeserializeText(totals)).end() : nullptr;

  size_t column = options_.first_aggregate_column();
  for (const Aggregate& aggregate : options_.aggregates) {
    if (aggregate.kind == Kind::kFirst) {
      row.Append(DeserializeText(firsts));
    } else if (aggregate.kind == Kind::kLast) {
      row.Append(DeserializeText(lasts));
    } else {
      AppendTotal(aggregate.kind, column, totals, row);
    }
    ++column;
  }
}

void StateWriter::AppendAggregatesOfNoRows(Encoder& row) {
  size_t column = options_.first_aggregate_column();
  for (const Aggregate& aggregate : options_.aggregates) {
    cells_.Append(column++,
                  aggregate.kind == Kind::kCount ? Value::MakeInteger(0) : Value::MakeNull(), row);
  }
}

void StateWriter::AppendTotal(Kind kind, size_t column, const char*& at, Encoder& row) {
  if (kind == Kind::kMin || kind == Kind::kMax) {
    const bool has_value = !DeserializeText(at).empty();
    row.Append(DeserializeText(at));
    if (!has_value) cells_.Append(column, Value::MakeNull(), row);
    return;
  }
  const uint64_t count = kind == Kind::kSum ? 0 : UnpackCount(at);
  if (kind == Kind::kCount) {
    return cells_.Append(column, Value::MakeInteger(static_cast<int64_t>(count)), row);
  }
  try {
    const ExactSum sum = ExactSum::Unpack(at);
    const Value total = kind == Kind::kSum ? sum.Total(scratch_) : sum.Mean(count);
    if (is_integer_[column] && total.kind == Value::Kind::kDecimal) {
      throw BadRecord(fmt::format("{} does not fit in 64 bits; as CSV it would", total.text));
    }
    cells_.Append(column, total, row);
  } catch (const BadRecord& error) {
    throw BadInput(
        fmt::format("column {}: {}", QuoteText(result_.columns[column].name), error.what()));
  }
}

}  // namespace faro::group
