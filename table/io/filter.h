#pragma once

// --where.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "table/io/field.h"
#include "table/keys/encoder.h"

namespace faro::table {

struct Condition {
  // Reads COLUMN[:TYPE]OP VALUE. Nothing if it has no such form.
  static std::optional<Condition> Parse(std::string_view text);

  // Whether `value` could have been meant as the name of another column.
  bool MayCompareColumns() const;
  [[noreturn]] void ThrowColumnValueError() const;
  // Returns the texts between a separator and a comparison operator in an unquoted `value`, such as
  // "b" in "1,b=2". If one is a column's name, `value` contains a second condition.
  std::vector<std::string> ListEmbeddedNames() const;
  [[noreturn]] void ThrowSecondConditionError() const;

  KeySpec column;
  // What passes.
  bool less = false;
  bool equal = false;
  bool greater = false;
  std::string value;
  bool is_quoted = false;  // `value` was in quotes, and so is certainly a literal.
};

// Judges a field's values by comparing their keys with that of the condition's value.
class Filter {
 public:
  enum class Verdict { kPasses, kFails, kBadValue };

  // Throws BadInput if the condition's value is not of the field's type, or contains another
  // condition.
  Filter(Condition condition, Field field);

  Verdict Judge(const Value& value);

  const Field& field() const { return field_; }
  const Caster& caster() const { return encoder_.caster(); }

 private:
  // Nothing if the condition's value cannot be read so.
  std::optional<std::string> BoundAs(KeySpec::Type type);
  const std::optional<std::string>& BoundFor(const Value& value) const;
  // Throws BadInput if `value` equals the bound as a number, though not as text.
  void CheckNumberSpelling(const Value& value);

  Condition condition_;
  Field field_;
  KeyEncoder encoder_;
  Encoder key_;

  // A field without a type is compared with the one that is of its value's kind.
  std::optional<std::string> bound_;
  std::optional<std::string> number_bound_;
  std::optional<std::string> time_bound_;
  std::optional<std::string> bool_bound_;
  bool null_is_text_ = false;
  bool checks_number_spelling_ = false;
  bool is_bound_canonical_ = false;
};

}  // namespace faro::table
