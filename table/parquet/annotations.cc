#include "table/parquet/annotations.h"

#include <fmt/core.h>

#include <array>
#include <optional>

#include "faro/errors.h"
#include "table/parquet/thrift_io.h"

namespace faro::table::parquet {
namespace {

namespace converted {
enum : uint8_t {
  kText = 0,
  kMap = 1,
  kMapEntries = 2,
  kList = 3,
  kEnum = 4,
  kDecimal = 5,
  kDate = 6,
  kTimeMillis = 7,
  kTimeMicros = 8,
  kTimestampMillis = 9,
  kTimestampMicros = 10,
  kUint8 = 11,  // Then 16, 32 and 64 bits.
  kInt8 = 15,   // Then 16, 32 and 64 bits.
  kJson = 19,
  kInterval = 21,
};
}  // namespace converted

Type GetUnannotatedType(const wire::SchemaElement& element) {
  constexpr std::array<Type, 8> kUnannotatedTypes = {
      {{LogicalType::kBool, PhysicalType::kBool, 1},
       {LogicalType::kSigned, PhysicalType::kInt32, 4, 32},
       {LogicalType::kSigned, PhysicalType::kInt64, 8, 64},
       {LogicalType::kInt96, PhysicalType::kInt96, 12},
       {LogicalType::kFloat, PhysicalType::kFloat, 4},
       {LogicalType::kFloat, PhysicalType::kDouble, 8},
       {LogicalType::kBytes, PhysicalType::kBytes},
       {LogicalType::kBytes, PhysicalType::kFixed}}};
  if (!element.__isset.physical ||
      static_cast<uint32_t>(element.physical) >= kUnannotatedTypes.size()) {
    ThrowCorruptFileError(
        fmt::format("column {} has a missing or unknown physical type", QuoteText(element.name)));
  }
  Type type = kUnannotatedTypes[element.physical];
  if (type.physical_type == PhysicalType::kFixed) {
    type.width = element.width;
    if (type.width == 0 || type.width > kMaxPageSize) {
      ThrowCorruptFileError(fmt::format("column {} has invalid width {}; expected 1 to {}",
                                        QuoteText(element.name), element.width, kMaxPageSize));
    }
  }
  return type;
}

Type MakeDecimalType(int32_t precision, int32_t scale) {
  return {.logical_type = LogicalType::kDecimal,
          .precision = static_cast<uint32_t>(precision),
          .scale = static_cast<uint32_t>(scale)};
}

std::optional<Type> MakeTimeType(LogicalType logical_type, const wire::Time& time) {
  Type type{.logical_type = logical_type, .is_utc = time.is_utc};
  if (time.unit.__isset.millis) type.scale = 3;
  if (time.unit.__isset.micros) type.scale = 6;
  if (time.unit.__isset.nanos) type.scale = 9;
  if (type.scale == 0) return std::nullopt;
  return type;
}

std::optional<Type> ParseLogicalAnnotation(const wire::LogicalType& logical) {
  const auto& is_set = logical.__isset;
  if (is_set.text || is_set.enumeration) return Type{LogicalType::kText};
  if (is_set.decimal) return MakeDecimalType(logical.decimal.precision, logical.decimal.scale);
  if (is_set.date) return Type{LogicalType::kDate};
  if (is_set.time_of_day) return MakeTimeType(LogicalType::kTimeOfDay, logical.time_of_day);
  if (is_set.timestamp) return MakeTimeType(LogicalType::kTimestamp, logical.timestamp);
  if (is_set.integer) {
    return Type{
        .logical_type = logical.integer.is_signed ? LogicalType::kSigned : LogicalType::kUnsigned,
        .precision = static_cast<uint8_t>(logical.integer.bits)};
  }
  if (is_set.always_null) return Type{LogicalType::kNull};
  if (is_set.json) return Type{LogicalType::kJson};
  if (is_set.uuid) return Type{LogicalType::kUuid};
  if (is_set.float16) return Type{LogicalType::kFloat};
  if (is_set.geometry || is_set.geography) return Type{LogicalType::kSpatial};
  return std::nullopt;
}

std::optional<Type> ParseConvertedAnnotation(const wire::SchemaElement& element) {
  const int32_t code = element.converted;
  switch (code) {
    case converted::kText:
    case converted::kEnum:
      return Type{LogicalType::kText};
    case converted::kDecimal:
      return MakeDecimalType(element.precision, element.scale);
    case converted::kDate:
      return Type{LogicalType::kDate};
    case converted::kTimeMillis:
      return Type{.logical_type = LogicalType::kTimeOfDay, .scale = 3, .is_utc = true};
    case converted::kTimeMicros:
      return Type{.logical_type = LogicalType::kTimeOfDay, .scale = 6, .is_utc = true};
    case converted::kTimestampMillis:
      return Type{.logical_type = LogicalType::kTimestamp, .scale = 3, .is_utc = true};
    case converted::kTimestampMicros:
      return Type{.logical_type = LogicalType::kTimestamp, .scale = 6, .is_utc = true};
    case converted::kJson:
      return Type{LogicalType::kJson};
    case converted::kInterval:
      return Type{LogicalType::kInterval};
    default:
      if (code < converted::kUint8 || code >= converted::kJson) return std::nullopt;
      return Type{
          .logical_type = code < converted::kInt8 ? LogicalType::kUnsigned : LogicalType::kSigned,
          .precision = 8U << (code - converted::kUint8) % 4};
  }
}

bool MatchesPhysicalType(const Type& type) {
  const bool is_integer =
      type.physical_type == PhysicalType::kInt32 || type.physical_type == PhysicalType::kInt64;
  const auto is_fixed = [&](uint32_t width) {
    return type.physical_type == PhysicalType::kFixed && type.width == width;
  };
  switch (type.logical_type) {
    case LogicalType::kSigned:
    case LogicalType::kUnsigned:
      return is_integer && (type.precision == 64) == (type.physical_type == PhysicalType::kInt64);
    case LogicalType::kFloat:
      return is_fixed(2);
    case LogicalType::kDecimal:
      return is_integer || type.physical_type >= PhysicalType::kBytes;
    case LogicalType::kDate:
      return type.physical_type == PhysicalType::kInt32;
    case LogicalType::kTimeOfDay:
      return type.physical_type == (type.scale == 3 ? PhysicalType::kInt32 : PhysicalType::kInt64);
    case LogicalType::kTimestamp:
      return type.physical_type == PhysicalType::kInt64;
    case LogicalType::kInterval:
      return is_fixed(12);
    case LogicalType::kUuid:
      return is_fixed(16);
    case LogicalType::kNull:
      return true;
    default:
      return type.physical_type == PhysicalType::kBytes;
  }
}

}  // namespace

Type ParseLeafType(const wire::SchemaElement& element) {
  const Type unannotated = GetUnannotatedType(element);
  std::optional<Type> annotated = ParseLogicalAnnotation(element.logical);
  if (!annotated && element.__isset.converted) annotated = ParseConvertedAnnotation(element);
  if (!annotated) return unannotated;
  annotated->physical_type = unannotated.physical_type;
  annotated->width = unannotated.width;
  if (!MatchesPhysicalType(*annotated)) return unannotated;
  if (annotated->precision > kMaxDecimalDigits || annotated->scale > kMaxDecimalDigits) {
    throw ReadError(fmt::format("column {} is a decimal of more than {} digits",
                                QuoteText(element.name), kMaxDecimalDigits));
  }
  return *annotated;
}

LogicalType GetGroupLogicalType(const wire::SchemaElement& element) {
  const auto has_converted_type = [&](int32_t code) {
    return element.__isset.converted && element.converted == code;
  };
  if (element.logical.__isset.sequence || has_converted_type(converted::kList))
    return LogicalType::kList;
  if (element.logical.__isset.mapping || has_converted_type(converted::kMap) ||
      has_converted_type(converted::kMapEntries)) {
    return LogicalType::kMap;
  }
  return LogicalType::kStruct;
}

void AnnotateElement(const Type& type, wire::SchemaElement& element) {
  wire::LogicalType& logical = element.logical;
  switch (type.logical_type) {
    case LogicalType::kText:
      logical.__isset.text = true;
      element.__set_converted(converted::kText);
      break;
    case LogicalType::kJson:
      logical.__isset.json = true;
      element.__set_converted(converted::kJson);
      break;
    case LogicalType::kList:
      logical.__isset.sequence = true;
      element.__set_converted(converted::kList);
      break;
    case LogicalType::kDate:
      logical.__isset.date = true;
      element.__set_converted(converted::kDate);
      break;
    case LogicalType::kDecimal:
      logical.__isset.decimal = true;
      logical.decimal.precision = static_cast<int32_t>(type.precision);
      logical.decimal.scale = static_cast<int32_t>(type.scale);
      element.__set_converted(converted::kDecimal);
      element.__set_precision(logical.decimal.precision);
      element.__set_scale(logical.decimal.scale);
      break;
    case LogicalType::kTimestamp:
      logical.__isset.timestamp = true;
      logical.timestamp.is_utc = type.is_utc;
      logical.timestamp.unit.__isset.micros = type.scale == 6;
      logical.timestamp.unit.__isset.nanos = type.scale == 9;
      if (type.scale == 6) element.__set_converted(converted::kTimestampMicros);
      break;
    default:
      return;
  }
  element.__isset.logical = true;
}

}  // namespace faro::table::parquet
