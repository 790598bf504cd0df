#include "jobs/streaming/key_fields.h"

#include <algorithm>
#include <charconv>
#include <sstream>
#include <tuple>

#include "common/base/error.h"
#include "common/base/text.h"
#include "jobs/streaming/java.h"
#include "table/keys/number.h"

namespace faro::streaming {
namespace {

bool ConsumeCharacter(std::string_view& text, char expected) {
  if (!text.starts_with(expected)) return false;
  text.remove_prefix(1);
  return true;
}

std::string_view ConsumeDigits(std::string_view& text) {
  const std::string_view digits(
      text.begin(), std::ranges::find_if(text, [](char c) { return c < '0' || c > '9'; }));
  text.remove_prefix(digits.size());
  return digits;
}

// Hadoop orders equal integers by one more signed byte: the byte after the digits or, if there is
// none, the field's first byte. A number with a decimal point ties with its canonical form.
void EncodeNumeric(std::string_view field, char first_byte, Encoder& out) {
  std::string_view remaining = field;
  const bool negative = ConsumeCharacter(remaining, '-');
  const std::string_view integer_digits = ConsumeDigits(remaining);
  const bool has_point = ConsumeCharacter(remaining, '.');
  const std::string_view fraction = has_point ? ConsumeDigits(remaining) : "";
  if (integer_digits.empty() && fraction.empty()) {
    table::EncodeNumber("0", {}, out);
  } else {
    table::EncodeNumber({field.begin(), remaining.begin()}, {}, out);
  }

  const size_t first_nonzero = integer_digits.find_first_not_of('0');
  const bool is_zero = first_nonzero == std::string_view::npos &&
                       fraction.find_first_not_of('0') == std::string_view::npos;
  char tie_breaker = remaining.empty() ? first_byte : remaining.front();
  if (has_point || (negative && is_zero)) {
    tie_breaker = negative && !is_zero                      ? '-'
                  : first_nonzero == std::string_view::npos ? '0'
                                                            : integer_digits[first_nonzero];
  }
  out.AppendBigEndian<uint8_t>(tie_breaker ^ (negative && !is_zero ? 0x7f : 0x80));
}

}  // namespace

KeyFields::KeyFields(const std::string& options, std::string separator)
    : separator_(std::move(separator)) {
  Spec global;
  std::istringstream tokens(options);
  for (std::string token; tokens >> token;) {
    if (token == "-n" || token == "-r" || token == "-nr") {
      global.numeric |= token != "-r";
      global.reverse |= token != "-n";
    } else if (token.starts_with("-k")) {
      if (token.erase(0, 2).empty()) tokens >> token;
      specs_.push_back(ParseSpec(token));
    } else {
      throw Error(ErrorKind::kUsage,
                  "{} in {} is not a key option; there are only -k, -n, -r and -nr", token,
                  QuoteText(options));
    }
  }
  if (specs_.empty() && !options.empty()) specs_.emplace_back();
  for (Spec& spec : specs_) {
    if (!spec.numeric && !spec.reverse)
      std::tie(spec.numeric, spec.reverse) = std::pair(global.numeric, global.reverse);
    fields_needed_ = std::max({fields_needed_, spec.first_field, spec.last_field});
  }
}

bool KeyFields::SelectsWholeKey(size_t field_count) const {
  if (specs_.empty()) return true;
  const Spec& spec = specs_.front();
  return specs_.size() == 1 && spec.first_field == 1 && spec.first_character == 1 &&
         (spec.last_field == 0 || spec.last_field == field_count) && spec.last_character == 0 &&
         !spec.numeric && !spec.reverse;
}

bool KeyFields::UsesSeparator() const {
  return std::ranges::any_of(
      specs_, [](const Spec& spec) { return spec.first_field > 1 || spec.last_field > 0; });
}

KeyFields::Spec KeyFields::ParseSpec(const std::string& text) {
  Spec spec;
  std::string_view remaining = text;
  const auto parse_number = [&](size_t& value) {
    const std::string_view digits = ConsumeDigits(remaining);
    return std::from_chars(digits.begin(), digits.end(), value).ec == std::errc() &&
           value <= INT32_MAX;
  };
  const auto parse_position = [&](size_t& field, size_t& character) {
    if (!parse_number(field) || (ConsumeCharacter(remaining, '.') && !parse_number(character)))
      return false;
    for (; remaining.starts_with('n') || remaining.starts_with('r'); remaining.remove_prefix(1))
      (remaining.front() == 'n' ? spec.numeric : spec.reverse) = true;
    return true;
  };
  if (!parse_position(spec.first_field, spec.first_character) ||
      (ConsumeCharacter(remaining, ',') && !parse_position(spec.last_field, spec.last_character)) ||
      !remaining.empty() || spec.first_character == 0) {
    throw Error(ErrorKind::kUsage, "{} is not -kFIELD[.CHARACTER][nr][,FIELD[.CHARACTER][nr]]",
                QuoteText("-k" + text));
  }
  spec.first_field = std::max<size_t>(spec.first_field, 1);
  return spec;
}

void KeyFields::Encode(std::string_view key, Encoder& out) {
  FindFields(key);
  for (const Spec& spec : specs_) {
    const size_t start = out.size();
    const std::optional<std::string_view> field = SelectField(spec, key);
    if (field && spec.numeric) {
      EncodeNumeric(*field, key[field->data() - key.data()], out);
    } else if (field && !field->empty()) {
      out.AppendTerminated(*field);
    } else {
      out.AppendBigEndian<uint16_t>(field.has_value());  // Sorts before any text or number.
    }
    if (spec.reverse) out.InvertFrom(start);
  }
}

uint32_t KeyFields::Hash(std::string_view key) {
  uint32_t hash = 0;
  if (specs_.empty()) {
    for (const char16_t unit : ToUtf16(key)) hash = 31 * hash + unit;
    return hash;
  }
  if (!IsAscii(key)) key = repaired_key_ = RepairUtf8(key);
  FindFields(key);
  for (const Spec& spec : specs_) hash = ComputeJavaHash(SelectField(spec, key).value_or(""), hash);
  return hash;
}

std::string_view KeyFields::GetSelectedSpan(std::string_view key) {
  if (specs_.empty()) return key;
  FindFields(key);
  const char* begin = key.end();
  const char* end = key.begin();
  for (const Spec& spec : specs_) {
    if (const auto field = SelectField(spec, key)) {
      begin = std::min(begin, field->begin());
      end = std::max(end, field->end());
    }
  }
  return {begin, std::max(begin, end)};
}

void KeyFields::FindFields(std::string_view key) {
  field_ends_.clear();
  for (size_t start = 0; field_ends_.size() < fields_needed_ && start <= key.size();
       start = field_ends_.back() + separator_.size()) {
    const size_t end =
        separator_.size() == 1 ? key.find(separator_[0], start) : key.find(separator_, start);
    field_ends_.push_back(std::min(end, key.size()));
  }
}

std::optional<std::string_view> KeyFields::SelectField(const Spec& spec,
                                                       std::string_view key) const {
  const auto get_field_start = [&](size_t field) {
    return field == 1 ? 0 : field_ends_[field - 2] + separator_.size();
  };
  if (spec.first_field > field_ends_.size()) return {};
  const size_t begin = get_field_start(spec.first_field) + spec.first_character - 1;
  if (begin >= key.size()) return {};
  size_t end = key.size();
  if (spec.last_field != 0 && spec.last_field <= field_ends_.size()) {
    end = spec.last_character == 0 ? field_ends_[spec.last_field - 1]
                                   : get_field_start(spec.last_field) + spec.last_character;
  }
  return key.substr(begin, end - std::min(begin, end));
}

}  // namespace faro::streaming
