#include "sdk/tables/record_source.h"

#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <utility>

#include "common/base/text.h"
#include "sdk/definition/error_context.h"
#include "table/value_text.h"

namespace faro::internal {
namespace {

// A value that a command would refuse too, and so gets the same message. It is set aside only once
// the map has ended, since that may catch it.
struct RefusedValue : BadRecord {
  RefusedValue(table::FieldReader& refusing, const std::string& cause)
      : BadRecord(fmt::format("column {}: {}", QuoteText(refusing.field.name()), cause)),
        reader(&refusing) {}

  table::FieldReader* reader;
};

table::KeySpec::Type TypeThatReads(ScalarType::Kind kind) {
  using Type = table::KeySpec::Type;
  switch (kind) {
    case ScalarType::Kind::kText:
      return Type::kText;
    case ScalarType::Kind::kBool:
      return Type::kBool;
    case ScalarType::Kind::kInteger:
    case ScalarType::Kind::kUnsigned64:
      return Type::kInt;
    case ScalarType::Kind::kFloat:
    case ScalarType::Kind::kDouble:
      return Type::kFloat;
    case ScalarType::Kind::kDate:
    case ScalarType::Kind::kTime:
      return Type::kTime;
  }
  return Type::kText;
}

table::Value CastOrThrow(table::FieldReader& reader, const table::Value& given) {
  table::Value cast;
  if (!reader.caster().Cast(given, cast)) {
    throw RefusedValue(reader, reader.caster().FormatCastError(given));
  }
  return cast;
}

void RequireInRow(table::FieldReader& reader, const table::Value& given) {
  if (given.kind == table::Value::Kind::kMissing && reader.field.is_required) {
    throw RefusedValue(reader, "the row ends before it");
  }
}

// Rounds down. Nothing if there are too many ticks.
std::optional<int64_t> TicksOf(table::Timestamp instant, int64_t per_second) {
  const __int128 ticks = static_cast<__int128>(instant.seconds) * per_second +
                         instant.nanoseconds / (std::nano::den / per_second);
  if (ticks < INT64_MIN || ticks > INT64_MAX) return std::nullopt;
  return static_cast<int64_t>(ticks);
}

// Takes a value that is not null, and was cast by TypeThatReads. Nothing if it is out of range.
std::optional<Scalar> CellOf(const table::Value& value, const ScalarType& type) {
  using enum ScalarType::Kind;
  switch (type.kind) {
    case kInteger:
      if (value.integer < type.min_value || value.integer > type.max_value) return std::nullopt;
      break;
    case kUnsigned64:
      if (value.integer < 0) return std::nullopt;
      break;
    case kFloat:
      if (std::isfinite(value.real) && std::isinf(static_cast<float>(value.real))) {
        return std::nullopt;
      }
      return Scalar{.real = value.real};
    case kDouble:
      return Scalar{.real = value.real};
    case kDate:
      return ToScalar(std::chrono::floor<std::chrono::days>(
          std::chrono::sys_seconds(std::chrono::seconds(value.integer))));
    case kTime:
      if (const auto ticks = TicksOf(value.timestamp(), type.ticks_per_second))
        return ToScalar(*ticks);
      return std::nullopt;
    case kText:
    case kBool:
      break;
  }
  return Scalar{.integer = value.integer};
}

std::string RangeOf(const ScalarType& type) {
  if (type.kind == ScalarType::Kind::kInteger)
    return fmt::format("{} to {}", type.min_value, type.max_value);
  if (type.kind == ScalarType::Kind::kUnsigned64) return fmt::format("0 to {}", UINT64_MAX);
  if (type.kind == ScalarType::Kind::kFloat) return "a float";
  return "the job's type of time";
}

}  // namespace

RecordSource::RecordSource(table::Records& records, std::span<const InputColumn> columns,
                           RawEmitter& out, bool sets_aside)
    : records_(records), columns_(columns), out_(out), readers_(columns.size()) {
  if (sets_aside) held_.emplace(out);
}

void RecordSource::ForEach(const std::function<void()>& map) {
  while (records_.Next()) {
    try {
      map();
      if (held_) held_->Release();
    } catch (const RefusedValue& refused) {
      TakeBackEmitted(refused);
      table::Value ignored;
      // That fails again, unless the map has kept the error of another record.
      if (records_.Read(*refused.reader, ignored)) records_.SetAside(refused.what());
    } catch (const BadRecord& error) {
      TakeBackEmitted(error);
      records_.SetAside(error.what());
    } catch (const std::exception& error) {
      if (records_.is_sample()) throw;
      RethrowWithContext(error,
                         [&] { return fmt::format("{}: {}", records_.Place(), error.what()); });
    }
  }
}

Scalar RecordSource::Read(size_t column, const ScalarType& type) {
  if (column >= columns_.size()) {
    throw BadInput(fmt::format("the map calls Get({}), but names only {}, and they count from 0",
                               column, FormatQuantity(columns_.size(), "column")));
  }
  if (type.kind == ScalarType::Kind::kText) return ReadText(column, type.is_optional);
  if (type.kind == ScalarType::Kind::kUnsigned64) {
    if (const std::optional<uint64_t> number = ReadPlainDigits(column)) return ToScalar(*number);
  }

  table::FieldReader& reader = ReaderOf(column, TypeThatReads(type.kind));
  const table::Value& given = records_.ValueOf(reader);
  const table::Value value = CastOrThrow(reader, given);
  if (value.is_null()) {
    if (type.is_optional) return {.is_null = true};
    RequireInRow(reader, given);
    throw BadRecord(fmt::format("column {}: it is empty, and the job needs a value",
                                QuoteText(reader.field.name())));
  }
  if (const std::optional<Scalar> cell = CellOf(value, type)) return *cell;
  std::string scratch;
  throw BadRecord(fmt::format("column {}: {} is outside the range of {}",
                              QuoteText(reader.field.name()),
                              QuoteText(FormatValue(given, scratch)), RangeOf(type)));
}

size_t RecordSource::GetColumnIndex(std::string_view name) const {
  for (size_t column = 0; column < columns_.size(); ++column) {
    if (columns_[column].name_and_type == name) return column;
  }
  for (size_t column = 0; column < columns_.size(); ++column) {
    if (columns_[column].name == name) return column;
  }
  throw BadInput(fmt::format("the map calls Get({}), which is not among the columns it names",
                             QuoteText(name)));
}

// A time that is cut, as by :hour, stays so, and its text is that of the cut.
table::FieldReader& RecordSource::ReaderOf(size_t column, Type type) {
  table::FieldReader*& reader = readers_[column][static_cast<size_t>(type)];
  if (reader == nullptr) [[unlikely]] {
    table::Field field = records_.fields().Of(columns_[column].slot);
    const bool keeps_cut = field.key.is_truncated() && (type == Type::kText || type == Type::kTime);
    if (!keeps_cut) field.key.SetType(type);
    reader = &records_.ReaderOf(field);
  }
  return *reader;
}

Scalar RecordSource::ReadText(size_t column, bool is_optional) {
  table::FieldReader& reader = ReaderOf(column, Type::kText);
  const table::Value& given = records_.ValueOf(reader);
  const table::Value value = CastOrThrow(reader, given);
  if (!is_optional) RequireInRow(reader, given);
  // CSV has no other way to say null.
  if (value.is_null() || (reader.field.is_untyped && value.is_empty())) return {.is_null = true};
  return {.text = value.text};
}

// For the upper half of uint64_t, which the type int lacks.
std::optional<uint64_t> RecordSource::ReadPlainDigits(size_t column) {
  table::FieldReader& reader = ReaderOf(column, Type::kNumber);
  table::Value value;
  if (!reader.caster().Cast(records_.ValueOf(reader), value) ||
      value.kind != table::Value::Kind::kDecimal) {
    return std::nullopt;
  }
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(value.text.begin(), value.text.end(), number);
  if (error != std::errc() || end != value.text.end()) return std::nullopt;
  return number;
}

void RecordSource::TakeBackEmitted(const BadRecord& cause) {
  if (!held_ || held_->Drop() || records_.is_sample()) return;
  throw BadInput(fmt::format(
      "{}: {}; the record cannot be set aside, since the map had emitted more than {} for it",
      records_.Place(), cause.what(), FormatSize(HeldEmitter::kMaxBytes)));
}

}  // namespace faro::internal
