#include "table/keys/encoder.h"

#include <utility>

#include "common/base/text.h"
#include "table/keys/member_order.h"
#include "table/keys/natural.h"
#include "table/value_text.h"

namespace faro::table {
namespace {

// The first byte of an encoded value, which orders the kinds. Null is 00 or FF.
enum class Rank : uint8_t { kFalse = 1, kTrue, kNumber, kTime, kText, kNested };

void AppendRank(Rank rank, Encoder& out) { out.AppendBigEndian(static_cast<uint8_t>(rank)); }

}  // namespace

std::optional<std::string> ConsumeTextKeyField(const KeySpec& key, KeyEncoder::Values values,
                                               std::string_view& bytes) {
  if (key.descending || !key.is_text() || key.type == KeySpec::Type::kNatural) return std::nullopt;
  std::string scratch;
  Decoder in(bytes, scratch);
  if (values == KeyEncoder::Values::kAnyKind &&
      in.TakeBigEndian<uint8_t>() != static_cast<uint8_t>(Rank::kText)) {
    return std::nullopt;
  }
  std::string text(in.TakeTerminated());
  bytes.remove_prefix(bytes.size() - in.remaining());
  return text;
}

void EncodeTimestamp(Timestamp timestamp, Encoder& out) {
  // Counted from an epoch long before the year 0, the seconds of all but extreme years fit in five
  // bytes.
  constexpr int64_t kShift = int64_t{1'000'000} * 86'400;
  constexpr int64_t kMinCompactSeconds = (int64_t{2} << 32) - kShift;
  constexpr int64_t kCompactSecondsEnd = (int64_t{0xfe} << 32) - kShift;
  if (timestamp.seconds < kMinCompactSeconds || timestamp.seconds >= kCompactSecondsEnd)
      [[unlikely]] {
    out.AppendBigEndian<uint8_t>(timestamp.seconds < kMinCompactSeconds ? 1 : 0xfe);
    out.AppendBigEndian(static_cast<uint64_t>(timestamp.seconds) ^ uint64_t{1} << 63);
    out.AppendBigEndian(timestamp.nanoseconds);
    return;
  }
  const auto seconds = static_cast<uint64_t>(timestamp.seconds + kShift);
  out.AppendBigEndian(static_cast<uint8_t>(seconds >> 32));
  out.AppendBigEndian(seconds << 32 | timestamp.nanoseconds);
}

KeyEncoder::KeyEncoder(const KeySpec& key, Values values, ValueFormats formats)
    : key_(key),
      values_(values),
      is_plain_text_(values == Values::kText && key.type == KeySpec::Type::kText &&
                     !key.descending),
      caster_(key.type, std::move(formats)) {}

bool KeyEncoder::AppendTyped(const Value& value, Encoder& out) {
  const bool is_all_text = values_ == Values::kText && key_.is_text();
  if (is_all_text) {
    if (key_.empty_first && key_.descending) out.AppendBigEndian<uint8_t>(value.is_empty() ? 0 : 1);
  } else if (key_.is_text() ? value.is_null() : value.is_empty()) {
    out.AppendBigEndian<uint8_t>(key_.empty_first ? 0 : 0xff);
    return true;
  }

  const size_t start = out.size();
  if (is_all_text) {
    if (!AppendText(value.text, out)) return false;
  } else if (!key_.has_type) {
    AppendByValueKind(value, out);
  } else if (!AppendAsType(value, out)) {
    return false;
  }
  if (key_.descending) out.InvertFrom(start);
  return true;
}

bool KeyEncoder::AppendText(std::string_view text, Encoder& out) {
  if (key_.type == KeySpec::Type::kNatural) {
    EncodeNatural(text, scratch_, out);
    return true;
  }
  if (key_.type == KeySpec::Type::kNocase) {
    if (!FoldCase(text, scratch_)) return false;
    text = scratch_;
  }
  out.AppendTerminated(text);
  return true;
}

bool KeyEncoder::AppendAsType(const Value& value, Encoder& out) {
  if (key_.is_time()) {
    Timestamp timestamp;
    if (!caster_.ReadTimestamp(value, timestamp)) return false;
    EncodeTimestamp(timestamp, out);
    return true;
  }
  if (key_.is_text()) {
    AppendRank(Rank::kText, out);
    return AppendText(FormatValue(value, text_), out);
  }
  Value cast = value;
  if (key_.type != KeySpec::Type::kNumber && !caster_.Cast(value, cast)) return false;
  if (key_.type == KeySpec::Type::kBool) {
    AppendByValueKind(cast, out);
    return true;
  }
  Number number;
  if (!caster_.ReadNumber(cast, number)) return false;
  EncodeNumber(number, out);
  return true;
}

void KeyEncoder::AppendByValueKind(const Value& value, Encoder& out) {
  if (value.is_number()) {
    Number number;
    caster_.ReadNumber(value, number);
    AppendRank(Rank::kNumber, out);
    EncodeNumber(number, out);
  } else if (value.is_time()) {
    AppendRank(Rank::kTime, out);
    EncodeTimestamp(value.timestamp(), out);
  } else if (value.kind == Value::Kind::kBool) {
    AppendRank(value.integer != 0 ? Rank::kTrue : Rank::kFalse, out);
  } else if (value.kind == Value::Kind::kNested && key_.ignores_member_order) {
    AppendRank(Rank::kNested, out);
    out.AppendTerminated(SortJsonMembers(value.text));
  } else {
    AppendRank(value.kind == Value::Kind::kNested ? Rank::kNested : Rank::kText, out);
    out.AppendTerminated(value.text);
  }
}

}  // namespace faro::table
