#include "jobs/streaming/variables.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <algorithm>

#include "common/base/error.h"
#include "common/base/text.h"

namespace faro::streaming {
namespace {

bool IsAssignment(const std::string& token) {
  const size_t equals = token.find('=');
  return equals != std::string::npos && (absl::ascii_isalpha(token[0]) || token[0] == '_') &&
         std::ranges::all_of(token.substr(0, equals), [](char c) {
           return absl::ascii_isalnum(c) || std::string_view("_.-").contains(c);
         });
}

// Hadoop parses "A=1 B=2" as two variables. "A=two words" is one variable.
std::vector<std::string> SplitAssignments(const std::string& setting, char separator,
                                          const std::string& source) {
  std::vector<std::string> tokens = absl::StrSplit(setting, separator, absl::SkipEmpty());
  for (std::string& token : tokens) token = TrimWhitespace(std::string(token));
  if (tokens.empty() || !tokens.front().contains('='))
    throw Error(ErrorKind::kUsage, "{} needs NAME=VALUE, not {}", source, QuoteText(setting));
  if (std::none_of(tokens.begin() + 1, tokens.end(), IsAssignment)) return {setting};
  if (std::all_of(tokens.begin() + 1, tokens.end(), IsAssignment)) return tokens;
  throw Error(ErrorKind::kUsage,
              "{} {} may be one variable or several; repeat -cmdenv for several, or use "
              "-D mapreduce.map.env.NAME=VALUE and mapreduce.reduce.env.NAME for one",
              source, QuoteText(setting));
}

}  // namespace

std::map<std::string, std::string> ReadUserVariables(const Properties& properties,
                                                     const std::string& side,
                                                     const std::vector<std::string>& cmdenv) {
  std::map<std::string, std::string> variables;
  const auto add_assignments = [&](const std::string& setting, char separator,
                                   const std::string& source) {
    for (const std::string& assignment : SplitAssignments(setting, separator, source)) {
      const size_t equals = assignment.find('=');
      variables[std::string(TrimWhitespace(assignment.substr(0, equals)))] =
          assignment.substr(equals + 1);
    }
  };
  const std::string property = "mapreduce." + side + ".env";
  if (const std::string list =
          properties.GetString(property, properties.GetString("mapred.child.env"));
      !list.empty()) {
    add_assignments(list, ',', property);
  }
  for (const auto& [name, value] : properties.FindWithPrefix(property + "."))
    variables[name] = value;
  for (const std::string& setting : cmdenv) add_assignments(setting, ' ', "-cmdenv");
  return variables;
}

}  // namespace faro::streaming
