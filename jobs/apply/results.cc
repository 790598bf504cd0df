#include "jobs/apply/results.h"

#include <fmt/core.h>

#include <algorithm>

#include "table/serialized_value.h"

namespace faro::apply {

Results::Results(table::Command& command, const Options& options, RawEmitter& out)
    : options_(options),
      out_(out),
      partition_(static_cast<int>(command.job().task().index())),
      keeps_spelling_(command.cells().keeps_spelling()),
      chunk_size_(std::min(16 * kKiB, command.job().task().info().max_record / 4)) {}

void Results::SetColumns(const std::vector<std::string>& names) {
  if (names.size() > table::kMaxColumns) {
    throw BadInput(fmt::format("the result would have more than {} columns", table::kMaxColumns));
  }
  const table::InputOptions& given = options_.input.options();
  columns_.clear();
  types_.clear();
  for (const std::string& name : names) {
    GivenColumn& column = columns_.emplace_back();
    std::optional<Typed>& typed = types_.emplace_back();
    column.name = name;
    const auto type = std::ranges::find_if(
        given.types, [&](const table::KeySpec& each) { return MayName(each.column, name); });
    if (type == given.types.end()) continue;

    table::ValueFormats formats = given.value_formats;
    for (const table::InputOptions::TimeFormatOf& own : given.time_formats) {
      if (MayName(own.column.column, name)) formats.times.push_back(own.format);
    }
    typed = Typed{*type, table::Caster(type->type, std::move(formats))};
    column.seen.AddKind(table::GetValueKind(type->type));
  }
}

void Results::Add(const table::Value& value) {
  GivenColumn& column = columns_[next_column_];
  if (std::optional<Typed>& typed = types_[next_column_]) {
    table::SerializeValue(Cast(value, *typed, column), chunk_);
  } else {
    column.Add(value);
    table::SerializeValue(value, chunk_);
  }
  if (++next_column_ < columns_.size()) return;
  next_column_ = 0;
  if (chunk_.size() >= chunk_size_) EmitChunk();
}

std::vector<GivenColumn> Results::Finish() {
  if (chunk_.size() > 0) EmitChunk();
  return std::move(columns_);
}

table::Value Results::Cast(const table::Value& value, Typed& typed, GivenColumn& column) const {
  table::Value cast;
  if (!typed.caster.Cast(value, cast)) {
    throw BadInput(fmt::format("the result's column {}, which --type names: {}",
                               QuoteText(column.name), typed.caster.FormatCastError(value)));
  }
  column.seen.Add(cast);
  const bool is_text = value.kind == table::Value::Kind::kText;
  return is_text && keeps_spelling_ && !typed.type.is_truncated() ? value : cast;
}

void Results::EmitChunk() {
  Encoder key;
  key.AppendBigEndian(chunks_++);
  out_.Emit(partition_, key.bytes(), chunk_.bytes());
  chunk_.Clear();
}

}  // namespace faro::apply
