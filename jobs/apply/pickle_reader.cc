#include "jobs/apply/pickle_reader.h"

#include <gmpxx.h>

#include <bit>

#include "common/base/bytes.h"
#include "common/base/error.h"
#include "jobs/apply/pickle_opcodes.h"
#include "table/keys/time.h"

namespace faro::apply {
namespace {

[[noreturn]] void RefusePickle() {
  throw Error(ErrorKind::kInternal, "Python sent results that Faro cannot read");
}

table::Value TimeOf(table::Value::Kind kind, std::string_view text) {
  static const std::string kIso8601;
  const std::optional<table::Timestamp> instant = table::ParseTime(text, kIso8601);
  if (!instant) RefusePickle();
  return table::Value::FromTimestamp(kind, *instant);
}

}  // namespace

std::string_view PickleReader::Take(size_t count) {
  if (count > rest_.size()) RefusePickle();
  rest_.remove_prefix(count);
  return {rest_.data() - count, count};
}

template <class T>
T PickleReader::TakePlain() {
  return LoadUnaligned<T>(Take(sizeof(T)).data());
}

bool PickleReader::Next(table::Value& value) {
  using enum Opcode;
  using table::Value;
  for (;;) {
    switch (TakePlain<Opcode>()) {
      case kProtocol:
        Take(1);
        continue;
      case kEmptyList:
      case kMark:
      case kAppend:
      case kAppends:
        continue;
      case kStop:
        return false;
      case kNone:
        value = Value::MakeNull();
        return true;
      case kTrue:
        value = Value::MakeBool(true);
        return true;
      case kFalse:
        value = Value::MakeBool(false);
        return true;
      case kUnsigned1:
        value = Value::MakeInteger(TakePlain<uint8_t>());
        return true;
      case kUnsigned2:
        value = Value::MakeInteger(TakePlain<uint16_t>());
        return true;
      case kSigned4:
        value = Value::MakeInteger(TakePlain<int32_t>());
        return true;
      case kLong1:
        value = LongOf(Take(TakePlain<uint8_t>()));
        return true;
      case kLong4:
        value = LongOf(Take(TakePlain<uint32_t>()));
        return true;
      case kFloat:
        value = Value::MakeDouble(std::bit_cast<double>(__builtin_bswap64(TakePlain<uint64_t>())));
        return true;
      case kText:
        value = TextOf(Take(TakePlain<uint32_t>()));
        return true;
      case kBytes1:
        value = TaggedOf(Take(TakePlain<uint8_t>()));
        return true;
      case kBytes4:
        value = TaggedOf(Take(TakePlain<uint32_t>()));
        return true;
      default:
        RefusePickle();
    }
  }
}

// Python holds a byte that is not UTF-8 as U+DC80 to U+DCFF, which is pickled as ED B2 80 to
// ED B3 BF. Such a byte gets its own value back.
table::Value PickleReader::TextOf(std::string_view text) {
  if (text.find('\xED') == std::string_view::npos) return table::Value::MakeText(text);
  scratch_.clear();
  while (!text.empty()) {
    if (text.size() >= 3 && (text.starts_with("\xED\xB2") || text.starts_with("\xED\xB3"))) {
      scratch_ += static_cast<char>((text[1] & 3) << 6 | (text[2] & 0x3F));
      text.remove_prefix(3);
    } else {
      scratch_ += text.front();
      text.remove_prefix(1);
    }
  }
  return table::Value::MakeText(scratch_);
}

// The bytes are two's complement, the least first.
table::Value PickleReader::LongOf(std::string_view bytes) {
  const bool is_negative = !bytes.empty() && static_cast<uint8_t>(bytes.back()) >= 0x80;
  if (bytes.size() <= sizeof(int64_t)) {
    int64_t integer = is_negative ? -1 : 0;
    bytes.copy(reinterpret_cast<char*>(&integer), bytes.size());
    return table::Value::MakeInteger(integer);
  }
  mpz_class number;
  mpz_import(number.get_mpz_t(), bytes.size(), -1, 1, 0, 0, bytes.data());
  if (is_negative) number -= mpz_class(1) << (8 * bytes.size());
  scratch_ = number.get_str();
  return table::Value::FromText(table::Value::Kind::kDecimal, scratch_);
}

table::Value PickleReader::TaggedOf(std::string_view bytes) {
  using enum table::Value::Kind;
  if (bytes.empty()) RefusePickle();
  const std::string_view text = bytes.substr(1);
  switch (bytes.front()) {
    case 'b':
      return table::Value::FromText(kBytes, text);
    case 'n':
      return table::Value::FromText(kDecimal, text);
    case 'j':
      return table::Value::FromText(kNested, text);
    case 'd':
      return TimeOf(kDate, text);
    case 't':
      return TimeOf(kTime, text);
    case 'l':
      return TimeOf(kLocalTime, text);
    default:
      RefusePickle();
  }
}

}  // namespace faro::apply
