#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace faro::table {

// A column that the user names in an option, with its declared type and sort order.
struct KeySpec {
  enum class Type {
    kText,
    kNocase,
    kNatural,
    kNumber,
    kInt,
    kFloat,
    kBool,
    kTime,
    // Times truncated to a unit, in UTC.
    kMinute,
    kHour,
    kDay,
    kMonth,
    kYear,
  };

  static constexpr std::string_view kTypeNames =
      "text, nocase, natural, number, int, float, bool, time, minute, hour, day, month or year";

  // Parses COLUMN[:TYPE][:desc][:empty-first]. An unrecognized suffix is part of the column's name,
  // which may be in double quotes.
  static KeySpec Parse(std::string_view text);

  void SetType(Type explicit_type) {
    type = explicit_type;
    has_type = true;
  }
  bool is_text() const { return type <= Type::kNatural; }
  bool is_number() const { return type >= Type::kNumber && type <= Type::kFloat; }
  bool is_time() const { return type >= Type::kTime; }
  bool is_truncated() const { return type > Type::kTime; }

  std::string column;
  // The text COLUMN:TYPE, if there is a type. A header may have exactly this name.
  std::string column_and_type;
  size_t position = 0;  // 1-based, if `column` is a number.
  Type type = Type::kText;
  bool has_type = false;
  bool descending = false;
  bool empty_first = false;
  bool ignores_member_order = false;  // Applies to nested objects.
};

// If `text` starts with a string in `quote` characters, inside which a quote is doubled, removes it
// from `text` and returns its content.
std::optional<std::string> ConsumeQuotedString(std::string_view& text, char quote);

// Returns the offset of the first of `characters` after the quoted name that `text` may start with.
size_t FindOutsideQuotedName(std::string_view text, std::string_view characters);

// Returns `text` quoted as one shell argument, for a hint.
std::string QuoteShellArgument(std::string_view text);

}  // namespace faro::table
