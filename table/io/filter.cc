#include "table/io/filter.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "common/base/text.h"
#include "faro/errors.h"

namespace faro::table {
namespace {

KeySpec Ascending(KeySpec key) {
  key.descending = false;
  key.empty_first = false;
  return key;
}

// Whether `text` is the only spelling of its number in digits alone.
bool IsCanonicalInteger(std::string_view text) {
  return !text.empty() && (text.front() != '0' || text.size() == 1) &&
         std::ranges::all_of(text, [](char byte) { return byte >= '0' && byte <= '9'; });
}

// Whether `value` has a logical operator and, after it, a comparison. "R and D" has none.
bool ContainsCondition(std::string_view value) {
  std::string folded;
  if (!FoldCase(value, folded)) folded = value;
  for (const std::string_view connective : {" and ", " or ", "&&", "||", " & ", " | "}) {
    const size_t start = folded.find(connective);
    if (start == std::string::npos) continue;
    const std::string_view rest = std::string_view(folded).substr(start + connective.size());
    for (const std::string_view comparison :
         {"=", "<", ">", " is null", " is not null", " in (", " like '", " between "}) {
      if (rest.contains(comparison)) return true;
    }
  }
  return false;
}

}  // namespace

std::optional<Condition> Condition::Parse(std::string_view text) {
  size_t start = FindOutsideQuotedName(text, "=<>");
  if (start == std::string_view::npos) return std::nullopt;
  size_t end = start + 1;
  if (text[start] == '=' && start > 0 && text[start - 1] == '!') {
    --start;
  } else if (text.substr(end).starts_with('=') || text.substr(start).starts_with("<>")) {
    ++end;
  }
  const std::string_view column = TrimWhitespace(text.substr(0, start));
  const std::string_view sign = text.substr(start, end - start);
  const std::string_view value = TrimWhitespace(text.substr(end));
  // As in "a=>5" or "a=<5", which would otherwise be taken for an equation.
  const bool is_slip = sign == "=" && text.substr(end).find_first_of("<>") == 0;
  if (column.empty() || is_slip) return std::nullopt;
  std::string_view rest = value;
  const std::optional<std::string> literal =
      ConsumeQuotedString(rest, value.starts_with('"') ? '"' : '\'');
  const bool is_quoted = literal && rest.empty();
  return Condition{.column = KeySpec::Parse(column),
                   .less = sign == "!=" || sign.starts_with('<'),
                   .equal = sign != "!=" && sign.ends_with('='),
                   .greater = sign == "!=" || sign.find('>') != std::string_view::npos,
                   .value = is_quoted ? *literal : std::string(value),
                   .is_quoted = is_quoted};
}

bool Condition::MayCompareColumns() const {
  Encoder ignored;
  return !is_quoted && !value.empty() && value != column.column &&
         !EncodeNumber(value, {}, ignored);
}

void Condition::ThrowColumnValueError() const {
  throw BadInput(
      fmt::format("--where: {0} is also a column, but --where compares {1} only with a literal; to "
                  "compare with "
                  "that text, put it in quotes: '{2}'",
                  QuoteText(value), QuoteText(column.column), EscapeToSingleLine(value)));
}

std::vector<std::string> Condition::ListEmbeddedNames() const {
  std::vector<std::string> names;
  if (is_quoted) return names;
  for (size_t index = 0; index < value.size(); ++index) {
    // After a question mark, only a space ends the query string of a URL.
    const std::string_view separators = value.find('?') < index ? " " : " ,;&|";
    if (!separators.contains(value[index])) continue;
    const std::string_view rest = std::string_view(value).substr(index + 1);
    const size_t operator_index = rest.find_first_of("=<>");
    if (operator_index == std::string_view::npos) break;
    const std::string_view name =
        TrimWhitespace(rest.substr(0, std::min(operator_index, rest.find_first_of(":!"))));
    if (!name.empty()) names.emplace_back(name);
  }
  return names;
}

void Condition::ThrowSecondConditionError() const {
  throw BadInput(fmt::format(
      "--where: the value {} contains another condition; repeat --where for conditions that must "
      "all hold, or put the value in quotes if it is one literal",
      QuoteText(value)));
}

Filter::Filter(Condition condition, Field field)
    : condition_(std::move(condition)),
      field_(std::move(field)),
      encoder_(Ascending(field_.key), KeyEncoder::Values::kAnyKind, field_.formats) {
  if (!condition_.is_quoted && ContainsCondition(condition_.value)) {
    condition_.ThrowSecondConditionError();
  }
  if (condition_.less != condition_.greater) RequireType(field_, "--where");
  bound_ = BoundAs(field_.key.type);
  if (!field_.key.has_type) {
    number_bound_ = BoundAs(KeySpec::Type::kNumber);
    time_bound_ = BoundAs(KeySpec::Type::kTime);
    bool_bound_ = BoundAs(KeySpec::Type::kBool);
    checks_number_spelling_ =
        number_bound_ && !condition_.is_quoted && condition_.less == condition_.greater;
    is_bound_canonical_ = IsCanonicalInteger(condition_.value);
  }
  if (field_.kind == Value::Kind::kMissing) {
    null_is_text_ = !number_bound_ && !time_bound_ && !bool_bound_;
  } else {
    null_is_text_ = field_.kind == Value::Kind::kText || field_.kind == Value::Kind::kBytes;
  }
  if (!BoundFor({.kind = field_.kind})) {
    throw BadInput(fmt::format("--where: {} is not of the type of the column {}",
                               QuoteText(condition_.value), QuoteText(field_.name())));
  }
}

std::optional<std::string> Filter::BoundAs(KeySpec::Type type) {
  // It may be written as the column's values are, or plainly.
  for (const ValueFormats& formats : {field_.formats, ValueFormats()}) {
    Caster caster(type, formats);
    Value cast;
    key_.Clear();
    if (caster.Cast(Value::MakeText(condition_.value), cast) && !cast.is_null() &&
        encoder_.Append(cast, key_)) {
      return std::string(key_.bytes());
    }
  }
  return std::nullopt;
}

const std::optional<std::string>& Filter::BoundFor(const Value& value) const {
  if (field_.key.has_type) return bound_;
  if (value.is_number()) return number_bound_;
  if (value.is_time()) return time_bound_;
  return value.kind == Value::Kind::kBool ? bool_bound_ : bound_;
}

void Filter::CheckNumberSpelling(const Value& value) {
  if (value.text == condition_.value || (is_bound_canonical_ && IsCanonicalInteger(value.text))) {
    return;
  }
  key_.Clear();
  // The first byte of a bound is its kind.
  if (!EncodeNumber(value.text, field_.formats.number, key_) ||
      key_.bytes() != std::string_view(*number_bound_).substr(1)) {
    return;
  }
  throw BadInput(fmt::format(
      "--where: the column {} has {}, which equals {} as a number but not as text; give it a type, "
      "as in {} or {}",
      QuoteText(field_.name()), QuoteText(value.text), QuoteText(condition_.value),
      QuoteShellArgument(field_.name() + ":number"), QuoteShellArgument(field_.name() + ":text")));
}

Filter::Verdict Filter::Judge(const Value& value) {
  if (value.is_empty()) {
    const bool is_null = value.is_null() || field_.is_empty_null;
    const bool is_range = condition_.less != condition_.greater;
    if (!field_.key.is_text() || (is_null && (is_range || !null_is_text_))) return Verdict::kFails;
  } else if (checks_number_spelling_ && value.kind == Value::Kind::kText) {
    CheckNumberSpelling(value);
  }
  key_.Clear();
  if (!encoder_.Append(value.is_null() ? Value::MakeText("") : value, key_))
    return Verdict::kBadValue;

  bool passes = condition_.less && condition_.greater;  // Values of other kinds only differ.
  if (const std::optional<std::string>& bound = BoundFor(value)) {
    const int order = key_.bytes().compare(*bound);
    passes = (order < 0 && condition_.less) || (order == 0 && condition_.equal) ||
             (order > 0 && condition_.greater);
  }
  return passes ? Verdict::kPasses : Verdict::kFails;
}

}  // namespace faro::table
