#include "table/keys/spec.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <map>

#include "common/base/text.h"

namespace faro::table {

KeySpec KeySpec::Parse(std::string_view text) {
  const std::map<std::string, Type> types = {
      {"text", Type::kText},     {"nocase", Type::kNocase}, {"natural", Type::kNatural},
      {"number", Type::kNumber}, {"int", Type::kInt},       {"float", Type::kFloat},
      {"bool", Type::kBool},     {"time", Type::kTime},     {"minute", Type::kMinute},
      {"hour", Type::kHour},     {"day", Type::kDay},       {"month", Type::kMonth},
      {"year", Type::kYear}};
  KeySpec key;
  for (size_t colon = 0; (colon = text.rfind(':')) != std::string_view::npos;
       text = text.substr(0, colon)) {
    std::string suffix;
    FoldCase(text.substr(colon + 1), suffix);
    if (suffix == "desc") {
      key.descending = true;
    } else if (suffix == "empty-first") {
      key.empty_first = true;
    } else if (types.contains(suffix) && !key.has_type) {
      key.SetType(types.at(suffix));
      key.column_and_type = text;
    } else if (suffix != "asc") {
      break;
    }
  }
  std::string_view remaining = text;
  if (const std::optional<std::string> name = ConsumeQuotedString(remaining, '"');
      name && remaining.empty()) {
    key.column = *name;
    return key;
  }
  key.column = text;
  if (std::from_chars(text.begin(), text.end(), key.position).ptr != text.end()) key.position = 0;
  return key;
}

std::optional<std::string> ConsumeQuotedString(std::string_view& text, char quote) {
  if (!text.starts_with(quote)) return std::nullopt;
  std::string content;
  for (size_t index = 1; index < text.size(); ++index) {
    if (text[index] == quote) {
      ++index;
      if (!text.substr(index).starts_with(quote)) {
        text.remove_prefix(index);
        return content;
      }
    }
    content += text[index];
  }
  return std::nullopt;
}

size_t FindOutsideQuotedName(std::string_view text, std::string_view characters) {
  std::string_view remaining = text.substr(std::min(text.find_first_not_of(' '), text.size()));
  ConsumeQuotedString(remaining, '"');
  return text.find_first_of(characters, text.size() - remaining.size());
}

std::string QuoteShellArgument(std::string_view text) {
  const auto is_shell_safe = [](unsigned char byte) {
    return std::isalnum(byte) != 0 ||
           std::string_view("_-.,:/%@+=").find(static_cast<char>(byte)) != std::string_view::npos;
  };
  std::string printable = EscapeToSingleLine(TruncateText(text, 200));
  if (!printable.empty() && std::ranges::all_of(printable, is_shell_safe)) return printable;
  std::string argument = "'";
  for (const char byte : printable) argument += byte == '\'' ? "'\\''" : std::string(1, byte);
  return argument + "'";
}

}  // namespace faro::table
