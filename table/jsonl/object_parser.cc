// simdjson's On Demand parser validates only the values that are accessed, so every value is
// visited.

#include "table/jsonl/object_parser.h"

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>

#include "common/base/buffer.h"
#include "common/base/text.h"
#include "faro/errors.h"
#include "table/jsonl/tokens.h"

namespace faro::table {
namespace {

namespace ondemand = simdjson::ondemand;

static_assert(Buffer::kPadding >= simdjson::SIMDJSON_PADDING);
static_assert(ObjectParser::kMaxNestingDepth < simdjson::DEFAULT_MAX_DEPTH);

constexpr std::string_view kArrayHint =
    "; if the file is one JSON array, convert it to JSON Lines with: jq -c '.[]'";

struct JsonSyntaxError {
  std::string cause;
};

bool IsJsonBlank(char byte) { return byte == ' ' || byte == '\t' || byte == '\r'; }

std::string_view TrimTrailingBlanks(std::string_view text) {
  while (!text.empty() && IsJsonBlank(text.back())) text.remove_suffix(1);
  return text;
}

std::string_view DescribeSimdjsonError(simdjson::error_code error) {
  switch (error) {
    case simdjson::UTF8_ERROR:
      return "the text is not UTF-8; convert the file with iconv";
    case simdjson::UNCLOSED_STRING:
      return "a string never closes";
    case simdjson::UNESCAPED_CHARS:
      return "a string contains a tab or another control character that is not escaped";
    case simdjson::INCOMPLETE_ARRAY_OR_OBJECT:
      return "the object's closing } is missing";
    case simdjson::MEMALLOC:
      throw std::bad_alloc();
    default:
      return "a double quote, comma, colon, bracket or value is missing or out of place";
  }
}

// Returns a hint about the file's format, based on the invalid `line`.
std::string_view GetInvalidLineHint(std::string_view line) {
  if (line.starts_with('[') || line == "]" || line.ends_with("},")) return kArrayHint;
  if (line.find("}\r{") != std::string_view::npos) {
    return "; if the file's lines end in CR alone, convert it with: tr '\\r' '\\n'";
  }
  const bool is_fragment = line.starts_with('"') || line.starts_with('}') || line.ends_with('{') ||
                           line.ends_with('[') || line.ends_with(',');
  if (is_fragment)
    return "; if the file is pretty-printed JSON, convert it to JSON Lines with: jq -c .";
  return "";
}

// Returns an upper bound on the tokens that simdjson indexes: punctuation, and the start of each
// string or atom.
size_t CountJsonTokens(std::string_view text) {
  // simdjson treats the last two characters as punctuation.
  constexpr std::string_view kPunctuation = "{}[]:,\f\x1a";
  size_t count = 0;
  bool is_in_string = false;
  bool is_in_atom = false;
  bool is_escaped = false;
  for (const char byte : text) {
    const bool is_quote = byte == '"' && !is_escaped;
    is_escaped = byte == '\\' && !is_escaped;
    if (!is_in_string) {
      const bool is_mark = is_quote || std::ranges::count(kPunctuation, byte) > 0;
      const bool is_atom = !is_mark && !IsJsonBlank(byte);
      if (is_mark || (is_atom && !is_in_atom)) ++count;
      is_in_atom = is_atom;
    }
    if (is_quote) is_in_string = !is_in_string;
  }
  return count;
}

// simdjson's index takes four bytes for each token, and so could be four times the line's size.
void CheckTokenCount(const FileRangeLines& line) {
  const uint64_t max_token_count = std::max<uint64_t>(1'000'000, line.file_range().max_record / 8);
  if (line.text().size() <= max_token_count || CountJsonTokens(line.text()) <= max_token_count)
    return;
  throw BadInput(fmt::format(
      "{}: the record has more than {} names, values and punctuation marks, which is one for every "
      "8 bytes of --max-record: {}{}",
      line.file_range().FormatLocation(line.offset()), max_token_count, QuoteText(line.text()),
      GetLongJsonHint(line.text())));
}

}  // namespace

class ObjectParser::Walker {
 public:
  // Throws JsonSyntaxError or simdjson_error.
  void Walk(std::string_view text, Visitor& visitor) {
    document_ = parser_.iterate(text.data(), text.size(), text.size() + Buffer::kPadding);
    const bool has_escapes = text.find('\\') != std::string_view::npos;
    if (has_escapes) CheckEscapes(text);

    for (ondemand::field field : document_.get_object()) {
      const char* const name_start = field.key().raw();
      const std::string_view json = WalkValue(field.value(), 1);
      const std::string_view before(name_start, json.data());
      const std::string_view name = before.substr(0, before.rfind('"'));
      visitor.OnMember(has_escapes ? UnescapeName(name) : name, json);
    }
    if (document_.current_location().error() == simdjson::SUCCESS) {
      throw JsonSyntaxError{"text follows the object; each object needs a line of its own"};
    }
  }

 private:
  static void CheckEscapes(std::string_view text) {
    if (const std::string_view escape = FindBadJsonEscape(text); !escape.empty()) {
      throw JsonSyntaxError{fmt::format("JSON has no escape {}", EscapeForTerminal(escape))};
    }
  }

  // Returns the value's text. `depth` counts the arrays and objects around it.
  [[gnu::always_inline]] std::string_view WalkValue(ondemand::value& value, int depth) {
    const std::string_view token = TrimTrailingBlanks(value.raw_json_token());
    switch (*token.data()) {
      case '{':
      case '[':
        WalkNested(value, *token.data() == '{', depth + 1);
        return TrimTrailingBlanks({token.data(), GetNextToken()});
      case '"':
        // If it were not read, a string before a colon would be skipped as a member name.
        value.get_raw_json_string().value();
        return token;
      default:
        if (!IsJsonAtom(token)) ThrowInvalidAtomError(token);
        return token;
    }
  }

  void WalkNested(ondemand::value& nested, bool is_object, int depth) {
    if (depth > kMaxNestingDepth) {
      throw JsonSyntaxError{fmt::format("a value is nested more than {} deep", kMaxNestingDepth)};
    }
    if (is_object) {
      for (ondemand::field field : nested.get_object()) WalkValue(field.value(), depth);
    } else {
      for (ondemand::value element : nested.get_array()) WalkValue(element, depth);
    }
  }

  const char* GetNextToken() {
    const char* next = nullptr;
    if (document_.current_location().get(next) != simdjson::SUCCESS) {
      throw JsonSyntaxError{"the object never closes"};
    }
    return next;
  }

  [[noreturn]] static void ThrowInvalidAtomError(std::string_view token) {
    if (token.empty() || token == "," || token == "]" || token == "}") {
      throw JsonSyntaxError{"a value is missing"};
    }
    throw JsonSyntaxError{fmt::format("{} is not a JSON value", QuoteText(token))};
  }

  std::string_view UnescapeName(std::string_view name) {
    if (name.find('\\') == std::string_view::npos) return name;
    if (name_.size() < name.size()) name_.Resize(name.size());
    return UnescapeJson(name, name_.data());
  }

  ondemand::parser parser_;
  ondemand::document document_;
  Buffer name_;
};

ObjectParser::ObjectParser() : walker_(std::make_unique<Walker>()) {}

ObjectParser::~ObjectParser() = default;

std::string_view ObjectParser::ParseLine(const FileRangeLines& line, Visitor& visitor) {
  const std::string_view text = line.text();
  if (text.starts_with('{')) {
    CheckTokenCount(line);
    try {
      walker_->Walk(text, visitor);
      return {};
    } catch (const JsonSyntaxError& error) {
      error_ = fmt::format("the line is not valid JSON: {}", error.cause);
    } catch (const simdjson::simdjson_error& error) {
      error_ = fmt::format("the line is not valid JSON: {}", DescribeSimdjsonError(error.error()));
    }
  } else {
    error_ = "the line is not a JSON object";
  }
  error_ += GetInvalidLineHint(text);
  return error_;
}

void ObjectParser::ParseNestedObject(std::string_view object, Visitor& visitor) {
  walker_->Walk(object, visitor);
}

std::string_view GetLongJsonHint(std::string_view start) {
  if (start.starts_with(kByteOrderMark)) start.remove_prefix(kByteOrderMark.size());
  return start.starts_with('[') ? kArrayHint : "";
}

std::string_view CompactJson(std::string_view json, char* out) {
  size_t size = 0;
  if (const auto error = simdjson::minify(json.data(), json.size(), out, size)) {
    throw simdjson::simdjson_error(error);
  }
  return {out, size};
}

}  // namespace faro::table
