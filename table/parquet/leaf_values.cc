#include "table/parquet/leaf_values.h"

#include <fmt/format.h>

#include <cmath>
#include <iterator>

#include "common/base/bytes.h"
#include "table/parquet/decimals.h"

namespace faro::table::parquet {
namespace {

int64_t DecodeRawSigned(std::string_view raw) {
  return raw.size() == sizeof(int32_t) ? LoadUnaligned<int32_t>(raw.data())
                                       : LoadUnaligned<int64_t>(raw.data());
}

template <int64_t kTicksPerSecond>
Timestamp SplitTicks(int64_t ticks) {
  const int64_t remainder = ticks % kTicksPerSecond;
  const int64_t borrowed = remainder < 0 ? 1 : 0;
  return {ticks / kTicksPerSecond - borrowed,
          static_cast<uint32_t>((remainder + borrowed * kTicksPerSecond) *
                                (1'000'000'000 / kTicksPerSecond))};
}

// Each unit has its own instantiation, since division by a constant is several times faster.
Timestamp ConvertTicksToTimestamp(int64_t ticks, uint32_t scale) {
  if (scale == 3) return SplitTicks<1'000>(ticks);
  if (scale == 6) return SplitTicks<1'000'000>(ticks);
  return SplitTicks<1'000'000'000>(ticks);
}

Timestamp DecodeInt96Timestamp(std::string_view raw) {
  constexpr int64_t kJulianDayOf1970 = 2'440'588;
  Timestamp timestamp = ConvertTicksToTimestamp(LoadUnaligned<int64_t>(raw.data()), 9);
  timestamp.seconds +=
      (LoadUnaligned<int32_t>(raw.data() + sizeof(int64_t)) - kJulianDayOf1970) * kSecondsPerDay;
  return timestamp;
}

// Prints all `scale` fractional digits, so that the text sorts in the same order as the time.
std::string FormatTimeOfDay(int64_t ticks, uint32_t scale) {
  const int64_t seconds = ticks / GetTicksPerSecond(scale);
  if (ticks < 0 || seconds > kSecondsPerDay) {
    ThrowCorruptFileError(
        fmt::format("time of day {} at scale {} is outside 0 to 24 hours", ticks, scale));
  }
  return fmt::format("{:02}:{:02}:{:02}.{:0{}}", seconds / 3600, seconds / 60 % 60, seconds % 60,
                     ticks % GetTicksPerSecond(scale), scale);
}

std::string FormatRawInterval(std::string_view raw) {
  const auto [months, days, milliseconds] = LoadUnaligned<std::array<uint32_t, 3>>(raw.data());
  return fmt::format("P{}M{}DT{}.{:03}S", months, days, milliseconds / 1000, milliseconds % 1000);
}

std::string FormatUuid(std::string_view raw) {
  const uint64_t high = __builtin_bswap64(LoadUnaligned<uint64_t>(raw.data()));
  const uint64_t low = __builtin_bswap64(LoadUnaligned<uint64_t>(raw.data() + sizeof(uint64_t)));
  return fmt::format("{:08x}-{:04x}-{:04x}-{:04x}-{:012x}", high >> 32, high >> 16 & 0xffff,
                     high & 0xffff, low >> 48, low & 0xffff'ffff'ffff);
}

}  // namespace

Value::Kind GetNodeValueKind(const Node& node) {
  using Kind = Value::Kind;
  if (!node.is_flat()) return Kind::kNested;
  const Type& type = node.type;
  switch (type.logical_type) {
    case LogicalType::kBool:
      return Kind::kBool;
    case LogicalType::kSigned:
      return Kind::kInteger;
    case LogicalType::kUnsigned:
      return type.width == sizeof(uint64_t) ? Kind::kDecimal : Kind::kInteger;
    case LogicalType::kFloat:
      return type.width == sizeof(double) ? Kind::kDouble : Kind::kFloat;
    case LogicalType::kDecimal:
      return Kind::kDecimal;
    case LogicalType::kDate:
      return Kind::kDate;
    case LogicalType::kTimestamp:
    case LogicalType::kInt96:
      return type.is_utc ? Kind::kTime : Kind::kLocalTime;
    case LogicalType::kBytes:
    case LogicalType::kSpatial:
      return Kind::kBytes;
    case LogicalType::kNull:
      return Kind::kMissing;
    default:
      return Kind::kText;
  }
}

Value DecodeRawValue(const Type& type, std::string_view raw, std::string& scratch) {
  using Kind = Value::Kind;
  switch (type.logical_type) {
    case LogicalType::kBool:
      return Value::MakeBool(raw.front() != 0);
    case LogicalType::kSigned:
      return Value::MakeInteger(DecodeRawSigned(raw));
    case LogicalType::kUnsigned:
      if (type.width == sizeof(uint32_t))
        return Value::MakeInteger(LoadUnaligned<uint32_t>(raw.data()));
      scratch = std::to_string(LoadUnaligned<uint64_t>(raw.data()));
      return Value::FromText(Kind::kDecimal, scratch);
    case LogicalType::kFloat:
      return {.kind = type.width == sizeof(double) ? Kind::kDouble : Kind::kFloat,
              .real = DecodeRawFloat(raw)};
    case LogicalType::kDecimal:
      if (type.physical_type < PhysicalType::kBytes) {
        FormatDecimal(DecodeRawSigned(raw), type.scale, scratch);
      } else {
        FormatDecimal(raw, type.scale, scratch);
      }
      return Value::FromText(Kind::kDecimal, scratch);
    case LogicalType::kDate:
      return Value::FromTimestamp(Kind::kDate, {DecodeRawSigned(raw) * kSecondsPerDay});
    case LogicalType::kTimestamp:
      return Value::FromTimestamp(type.is_utc ? Kind::kTime : Kind::kLocalTime,
                                  ConvertTicksToTimestamp(DecodeRawSigned(raw), type.scale));
    case LogicalType::kInt96:
      return Value::FromTimestamp(Kind::kLocalTime, DecodeInt96Timestamp(raw));
    case LogicalType::kTimeOfDay:
      scratch = FormatTimeOfDay(DecodeRawSigned(raw), type.scale);
      return Value::MakeText(scratch);
    case LogicalType::kInterval:
      scratch = FormatRawInterval(raw);
      return Value::MakeText(scratch);
    case LogicalType::kUuid:
      scratch = FormatUuid(raw);
      return Value::MakeText(scratch);
    case LogicalType::kText:
    case LogicalType::kJson:
      return Value::MakeText(raw);
    case LogicalType::kNull:
      return Value::MakeNull();
    default:
      return Value::FromText(Kind::kBytes, raw);
  }
}

double DecodeFloat16(uint16_t bits) {
  const int exponent = bits >> 10 & 0x1f;
  const int fraction = bits & 0x3ff;
  double real =
      exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
  if (exponent == 0x1f) real = fraction == 0 ? INFINITY : NAN;
  return bits >= 0x8000 ? -real : real;
}

int64_t GetTicksPerSecond(uint32_t scale) {
  if (scale == 3) return 1'000;
  return scale == 6 ? 1'000'000 : 1'000'000'000;
}

}  // namespace faro::table::parquet
