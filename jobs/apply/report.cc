#include "jobs/apply/report.h"

#include <fmt/core.h>

#include "faro/errors.h"
#include "table/keys/spec.h"
#include "table/serialized_value.h"
#include "table/value_text.h"

namespace faro::apply {
namespace {

std::string_view SortOf(const table::Value& value) {
  using enum table::Value::Kind;
  if (value.is_number()) return "a number";
  switch (value.kind) {
    case kBytes:
      return "bytes";
    case kBool:
      return "a bool";
    case kDate:
      return "a date";
    case kTime:
      return "a time with a zone";
    case kLocalTime:
      return "a time without a zone";
    case kNested:
      return "a list or dict";
    default:
      return "text";
  }
}

}  // namespace

void GivenColumn::Merge(const GivenColumn& other) {
  if (!other.sort.empty()) AddSort(other.sort, other.example);
  seen.Merge(other.seen);
}

void GivenColumn::AddKind(const table::Value& value) {
  std::string scratch;
  if (!value.is_null()) AddSort(SortOf(value), QuoteText(table::FormatValue(value, scratch)));
}

void GivenColumn::AddSort(std::string_view other_sort, std::string_view other_example) {
  if (sort.empty()) {
    sort = other_sort;
    example = other_example;
  } else if (sort != other_sort) {
    throw BadInput(fmt::format(
        "the result's column {} has {}, {}, and also {}, {}; give None for no value, or say a "
        "type, such as --type {}",
        QuoteText(name), sort, example, other_sort, other_example,
        table::QuoteShellArgument(name + ":text")));
  }
}

std::string Report::Encode() const {
  Encoder out;
  table::SerializeTrivial(has_only_empty_frames, out);
  table::SerializeTrivial(failures.groups, out);
  table::SerializeText(failures.first, out);
  for (const GivenColumn& column : columns) {
    table::SerializeText(column.name, out);
    table::SerializeTrivial(column.seen, out);
    table::SerializeText(column.sort, out);
    table::SerializeText(column.example, out);
  }
  return std::string(out.bytes());
}

Report Report::Decode(std::string_view bytes) {
  Report report;
  const char* at = bytes.data();
  report.has_only_empty_frames = table::DeserializeTrivial<bool>(at);
  report.failures.groups = table::DeserializeTrivial<uint64_t>(at);
  report.failures.first = table::DeserializeText(at);
  while (at != bytes.end()) {
    GivenColumn& column = report.columns.emplace_back();
    column.name = table::DeserializeText(at);
    column.seen = table::DeserializeTrivial<table::ValueStatistics>(at);
    column.sort = table::DeserializeText(at);
    column.example = table::DeserializeText(at);
  }
  return report;
}

}  // namespace faro::apply
