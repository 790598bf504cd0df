// Without sessions, a shuffled key is a group's, and the maps fold the states of equal keys. With
// them, it goes on with the --order keys and the group's size, and the value is the state of one
// row, after its position if it has one.

#include "jobs/group/tasks.h"

#include <fmt/core.h>

#include <map>
#include <memory>

#include "jobs/group/state.h"
#include "table/serialized_value.h"

namespace faro::group {
namespace {

using ValueKind = table::Value::Kind;

ValueKind KindOfSum(const table::Fields& fields, const Aggregate& aggregate) {
  const table::Field field = fields.Of(aggregate.operand);
  const table::Value own{.kind = field.kind};
  if (own.is_time() || field.kind == ValueKind::kBool || field.kind == ValueKind::kNested) {
    throw BadInput(fmt::format("--{} adds numbers, and the column {} has none", aggregate.name,
                               QuoteText(field.name())));
  }
  if (aggregate.kind == Aggregate::Kind::kMean || field.kind == ValueKind::kFloat) {
    return ValueKind::kDouble;
  }
  if (own.is_number()) return field.kind;
  return field.kind == ValueKind::kMissing ? ValueKind::kInteger : ValueKind::kDecimal;
}

void DescribeAggregate(const table::Fields& fields, const Aggregate& aggregate,
                       table::Result& result) {
  using enum Aggregate::Kind;
  const std::string name(aggregate.name);
  switch (aggregate.kind) {
    case kCount:
      result.columns.push_back({name, ValueKind::kInteger});
      return;
    case kSum:
    case kMean:
      result.columns.push_back(
          {name + "_" + fields.Of(aggregate.operand).name(), KindOfSum(fields, aggregate)});
      return;
    case kMin:
    case kMax:
      RequireType(fields.Of(aggregate.operand), "--" + name);
      [[fallthrough]];
    case kFirst:
    case kLast:
      table::Result::Column& column = result.Add(fields.Of(aggregate.shown));
      column.name = name + "_" + column.name;
      column.may_be_null = true;
  }
}

// CSV allows two columns of one name.
void CheckNamesAreUnique(const Options& options, const table::Result& result) {
  if (result.format == table::FormatKind::kCsv) return;
  const auto get_option = [&](size_t column) -> std::string_view {
    if (column < options.by.size()) return "by";
    if (column < options.first_aggregate_column()) return "session";
    return options.aggregates[column - options.first_aggregate_column()].name;
  };
  std::map<std::string_view, size_t> column_by_name;
  for (size_t column = 0; column < result.columns.size(); ++column) {
    const auto [earlier, is_new] = column_by_name.emplace(result.columns[column].name, column);
    if (is_new) continue;
    throw BadInput(
        fmt::format("--{} and --{} both give a column named {}, which {} does not allow; leave out "
                    "one, or pass "
                    "--output-format csv",
                    get_option(earlier->second), get_option(column), QuoteText(earlier->first),
                    NameOf(result.format)));
  }
}

void Describe(const Options& options, table::Result& result) {
  const table::Fields fields = options.input.fields();
  result.has_header = true;
  for (const table::Field& field : fields.Of(options.by_shown)) result.Add(field);
  if (options.session) {
    options.session->Check(fields.Of(options.order.front()));
    result.columns.push_back({"session", ValueKind::kInteger});
  }
  for (const Aggregate& aggregate : options.aggregates)
    DescribeAggregate(fields, aggregate, result);
  CheckNamesAreUnique(options, result);
  result.SortBy(fields.Of(options.by), fields.Of(options.by_shown));
}

void MapGroups(table::Command& command, const Options& options, table::Records& records,
               RawEmitter& out) {
  const table::KeyReader by(records, options.by);
  const table::KeyReader order(records, options.order);
  StateReader states(options, records, command.cells());
  Encoder key;
  Encoder order_key;
  Encoder state;
  while (records.Next()) {
    key.Clear();
    order_key.Clear();
    state.Clear();
    if (!options.order.empty()) {
      const table::FieldReader& first_order = *order.readers().front();
      table::SerializeTrivial(records.IsEmpty(first_order) && !first_order.field.key.empty_first,
                              order_key);
    }
    if (by.Append(key) && order.Append(order_key) && states.Append(order_key.bytes(), state)) {
      out.EmitByKey(key.bytes(), 0, state.bytes());
    }
  }
}

void MapSessions(table::Command& command, const Options& options, table::Records& records,
                 RawEmitter& out) {
  const table::KeyReader by(records, options.by);
  table::FieldReader& first_order = records.ReaderOf(records.fields().Of(options.order.front()));
  const table::KeyReader later_orders(records, std::span(options.order).subspan(1));
  StateReader states(options, records, command.cells());
  Encoder key;
  Encoder value;
  std::optional<table::Position> position;
  while (records.Next()) {
    key.Clear();
    if (!by.Append(key)) continue;
    const size_t group_size = key.size();
    if (!options.session->AppendKey(records, first_order, key, position)) continue;
    if (!later_orders.Append(key)) continue;
    table::AppendGroupSize(group_size, key);

    value.Clear();
    table::SerializeTrivial(position.has_value(), value);
    if (position) table::SerializeTrivial(*position, value);
    if (states.Append("", value)) out.EmitByKey(key.bytes(), 0, value.bytes());
  }
}

void MapSample(const Options& options, table::Records& records, RawEmitter& out) {
  const table::KeyReader by(records, options.by);
  Encoder key;
  while (records.Next()) {
    key.Clear();
    if (!by.Append(key)) continue;
    if (options.session) table::AppendGroupSize(key.size(), key);
    out.EmitByKey(key.bytes(), 0, "");
  }
}

// Merges the states of a row of the result, and writes it.
class RowMaker {
 public:
  RowMaker(table::Command& command, const Options& options, table::ResultWriter& writer)
      : options_(options),
        cells_(command.cells()),
        writer_(writer),
        merger_(options),
        state_writer_(options, command.result(), cells_) {}

  void StartGroup() { sessions_ = 0; }

  void Add(std::string_view state) {
    if (!state_.empty()) {
      state_ = merger_.Merge(state_, state);
      return;
    }
    copy_.Clear();
    copy_.Append(state);
    state_ = copy_.bytes();
  }

  void WriteRow() {
    if (sessions_++ == 0) keys_ = StateWriter::CellsOfKeys(state_);
    row_.Clear();
    row_.Append(keys_);
    if (options_.session)
      cells_.Append(options_.by.size(), table::Value::MakeInteger(sessions_), row_);
    state_writer_.AppendAggregates(state_, row_);
    writer_.Write(row_.bytes());
    state_ = {};
  }

  void WriteRowOfNothing() {
    state_writer_.AppendAggregatesOfNoRows(row_);
    writer_.Write(row_.bytes());
  }

  bool has_rows() const { return !state_.empty(); }

 private:
  const Options& options_;
  table::CellEncoder& cells_;
  table::ResultWriter& writer_;
  StateMerger merger_;
  StateWriter state_writer_;

  int64_t sessions_ = 0;  // Of the group.
  std::string keys_;      // As its first row spells them.
  std::string_view state_;
  Encoder copy_;
  Encoder row_;
};

void ReduceGroups(const Options& options, RawGroups& groups, RowMaker& rows) {
  bool has_groups = false;
  while (groups.NextGroup()) {
    has_groups = true;
    rows.StartGroup();
    for (const RawRecord& record : groups) rows.Add(record.value);
    rows.WriteRow();
  }
  if (!has_groups && options.by.empty()) rows.WriteRowOfNothing();
}

// A group's rows without a position are one session.
void ReduceSessions(const table::Gap& gap, RawGroups& groups, RowMaker& rows) {
  while (groups.NextGroup()) {
    rows.StartGroup();
    std::optional<table::Position> previous;
    for (const RawRecord& record : groups) {
      const char* at = record.value.data();
      std::optional<table::Position> position;
      if (table::DeserializeTrivial<bool>(at))
        position = table::DeserializeTrivial<table::Position>(at);
      const bool goes_on = previous && position ? gap.Spans(*previous, *position)
                                                : previous.has_value() == position.has_value();
      if (rows.has_rows() && !goes_on) rows.WriteRow();
      rows.Add({at, record.value.end()});
      previous = position;
    }
    rows.WriteRow();
  }
}

void SetShuffle(const Options& options, RawShuffle& shuffle) {
  if (!options.by.empty()) shuffle.ranges = RawShuffle::Ranges::kBetweenGroups;
  shuffle.name_group = [&](std::string_view key) {
    const table::Fields fields = options.input.fields();
    return table::NameGroup(fields.Of(options.by), fields.key_values(), key);
  };
  if (options.session) {
    shuffle.group_prefix = table::GroupSizeOf;
    return;
  }
  shuffle.combine_values = [merger = std::make_shared<StateMerger>(options)](
                               std::string_view earlier, std::string_view later) {
    return merger->Merge(earlier, later);
  };
}

}  // namespace

void AddGroup(table::Command& command, const Options& options) {
  SetShuffle(options, command.job().shuffle());
  command.Describe([&](table::Result& result) { Describe(options, result); });
  command.Map(options.input, [&](table::Records& records, RawEmitter& out) {
    if (records.is_sample()) return MapSample(options, records, out);
    if (options.session) return MapSessions(command, options, records, out);
    MapGroups(command, options, records, out);
  });
  command.Reduce([&](RawGroups& groups, table::ResultWriter& writer) {
    RowMaker rows(command, options, writer);
    if (options.session) return ReduceSessions(*options.session, groups, rows);
    ReduceGroups(options, groups, rows);
  });
  command.Finish([&](const table::Command::Reports& reports) {
    table::NoteNumericKeys(command.job().task(), options.input, options.order, "--order",
                           reports.inputs.front());
  });
}

}  // namespace faro::group
