#include "jobs/apply/pickle_writer.h"

#include <array>
#include <bit>
#include <chrono>

#include "common/base/text.h"
#include "table/serialized_value.h"
#include "table/value_text.h"

namespace faro::apply {

bool FitsPython(const table::Value& value) {
  constexpr int64_t kStartOfYear1 = -62'135'596'800;
  constexpr int64_t kStartOfYear10000 = 253'402'300'800;
  return !value.is_time() || (value.integer >= kStartOfYear1 && value.integer < kStartOfYear10000);
}

void PickleWriter::Start(std::span<const std::string> column_names) {
  // In the order of Kept.
  constexpr std::array<std::string_view, static_cast<size_t>(Kept::kEnd)> kNames = {
      "decode", "integer", "decimal", "json", "date", "datetime", "UTC", "intern"};
  Put(Opcode::kProtocol);
  table::SerializeTrivial<uint8_t>(3, out_);
  uint32_t place = 0;
  for (const std::string_view name : kNames) {
    Put(Opcode::kGlobal);
    out_.Append("faro_runner.constructors\n");
    out_.Append(name);
    out_.Append("\n");
    Keep(place++);
  }
  // An interned name is found in a dict without comparing text.
  for (const std::string& name : column_names) {
    AddCall(Kept::kIntern, name);
    Keep(place++);
  }
}

void PickleWriter::Add(const table::Value& value) {
  using enum table::Value::Kind;
  switch (value.kind) {
    case kMissing:
    case kNull:
      return Put(Opcode::kNone);
    case kText:
      return AddText(value.text);
    case kBytes:
    case kRaw:
      return PutSized(Opcode::kBytes4, value.text);
    case kBool:
      return Put(value.integer != 0 ? Opcode::kTrue : Opcode::kFalse);
    case kInteger:
      return AddInteger(value.integer);
    case kDecimal:
      return AddCall(Kept::kDecimal, value.text);
    case kJsonNumber:
      if (value.text.find_first_of(".eE") == std::string_view::npos) {
        return AddCall(Kept::kInt, value.text);
      }
      return AddDouble(table::GetValueAsDouble(value));
    case kFloat:
    case kDouble:
      return AddDouble(value.real);
    case kDate:
    case kTime:
    case kLocalTime:
      return AddTime(value);
    case kNested:
      return AddCall(Kept::kJson, value.text);
  }
}

void PickleWriter::AddText(std::string_view text) {
  if (IsAscii(text) || IsUtf8(text)) return PutSized(Opcode::kText, text);
  Recall(Kept::kDecode);
  PutSized(Opcode::kBytes4, text);
  Put(Opcode::kTupleOfOne);
  Put(Opcode::kReduce);
}

void PickleWriter::AddColumnName(size_t column) {
  const size_t place = static_cast<size_t>(Kept::kEnd) + column;
  if (place <= UINT8_MAX) {
    Put(Opcode::kGet1);
    table::SerializeTrivial(static_cast<uint8_t>(place), out_);
  } else {
    Put(Opcode::kGet4);
    table::SerializeTrivial(static_cast<uint32_t>(place), out_);
  }
}

void PickleWriter::StartList() {
  Put(Opcode::kEmptyList);
  Put(Opcode::kMark);
}

void PickleWriter::StartDict() {
  Put(Opcode::kEmptyDict);
  Put(Opcode::kMark);
}

void PickleWriter::PutSized(Opcode opcode, std::string_view bytes) {
  Put(opcode);
  table::SerializeTrivial(static_cast<uint32_t>(bytes.size()), out_);
  out_.Append(bytes);
}

void PickleWriter::Keep(uint32_t place) {
  Put(Opcode::kPut4);
  table::SerializeTrivial(place, out_);
  Put(Opcode::kPop);
}

void PickleWriter::Recall(Kept kept) {
  Put(Opcode::kGet1);
  table::SerializeTrivial(kept, out_);
}

void PickleWriter::AddInteger(int64_t integer) {
  if (integer >= INT32_MIN && integer <= INT32_MAX) {
    Put(Opcode::kSigned4);
    table::SerializeTrivial(static_cast<int32_t>(integer), out_);
  } else {
    Put(Opcode::kLong1);
    table::SerializeTrivial<uint8_t>(sizeof integer, out_);
    table::SerializeTrivial(integer, out_);
  }
}

void PickleWriter::AddDouble(double real) {
  Put(Opcode::kFloat);
  out_.AppendBigEndian(std::bit_cast<uint64_t>(real));
}

void PickleWriter::AddCall(Kept function, std::string_view text) {
  Recall(function);
  AddText(text);
  Put(Opcode::kTupleOfOne);
  Put(Opcode::kReduce);
}

// As Python itself pickles one: the class is called with its fields as bytes, and then its zone.
void PickleWriter::AddTime(const table::Value& time) {
  namespace chrono = std::chrono;
  const chrono::sys_seconds instant{chrono::seconds(time.integer)};
  const chrono::sys_days midnight = chrono::floor<chrono::days>(instant);
  const chrono::year_month_day date(midnight);
  const chrono::hh_mm_ss clock(instant - midnight);
  const bool is_date = time.kind == table::Value::Kind::kDate;
  const auto put_byte = [this](auto number) { *out_.Extend(1) = static_cast<char>(number); };

  Recall(is_date ? Kept::kDate : Kept::kDatetime);
  Put(Opcode::kBytes1);
  put_byte(is_date ? 4 : 10);
  out_.AppendBigEndian(static_cast<uint16_t>(static_cast<int>(date.year())));
  put_byte(static_cast<unsigned>(date.month()));
  put_byte(static_cast<unsigned>(date.day()));
  if (!is_date) {
    put_byte(clock.hours().count());
    put_byte(clock.minutes().count());
    put_byte(clock.seconds().count());
    const uint32_t microseconds = time.nanoseconds / 1000;
    put_byte(microseconds >> 16);
    out_.AppendBigEndian(static_cast<uint16_t>(microseconds));
  }
  if (time.kind == table::Value::Kind::kTime) {
    Recall(Kept::kUtc);
    Put(Opcode::kTupleOfTwo);
  } else {
    Put(Opcode::kTupleOfOne);
  }
  Put(Opcode::kReduce);
}

}  // namespace faro::apply
