#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "faro/codec.h"
#include "table/keys/caster.h"
#include "table/keys/spec.h"
#include "table/value.h"

namespace faro::table {

// Encodes a column's values so that byte order equals the order that the KeySpec defines. The
// encodings are prefix-free, so concatenated fields compare as a tuple.
class KeyEncoder {
 public:
  enum class Values {
    kText,  // All values are text, as in CSV, so empty text sorts first.
    // An untyped key sorts as: false, true, numbers, times, text, nested values, null.
    kAnyKind,
  };

  KeyEncoder(const KeySpec& key, Values values, ValueFormats formats);

  // Appends one field of a key. Returns false if `value` is not of the key's type.
  bool Append(const Value& value, Encoder& out) {
    if (!is_plain_text_) return AppendTyped(value, out);
    out.AppendTerminated(value.text);
    return true;
  }

  Caster& caster() { return caster_; }
  const Caster& caster() const { return caster_; }

 private:
  bool AppendTyped(const Value& value, Encoder& out);
  // These two methods require a non-empty `value`. The caller inverts the bytes for descending
  // order.
  bool AppendAsType(const Value& value, Encoder& out);
  void AppendByValueKind(const Value& value, Encoder& out);
  bool AppendText(std::string_view text, Encoder& out);

  KeySpec key_;
  Values values_;
  bool is_plain_text_;
  Caster caster_;
  std::string text_;
  std::string scratch_;
};

// Removes the first field from the encoded key `bytes` and returns it, if it is text in ascending
// order.
std::optional<std::string> ConsumeTextKeyField(const KeySpec& key, KeyEncoder::Values values,
                                               std::string_view& bytes);

// Appends the encoding of `timestamp` for an ascending time key. The first byte is never 00 or FF.
void EncodeTimestamp(Timestamp timestamp, Encoder& out);

}  // namespace faro::table
