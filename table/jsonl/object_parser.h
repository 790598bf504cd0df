#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "table/lines/file_range_lines.h"

namespace faro::table {

// Validates that a text is exactly one JSON object, and visits its members.
class ObjectParser {
 public:
  // The maximum depth of arrays and objects, including the outermost.
  static constexpr int kMaxNestingDepth = 1000;

  class Visitor {
   public:
    // `name` is unescaped, and valid only during the call. `json` is the value's source text.
    virtual void OnMember(std::string_view name, std::string_view json) = 0;

   protected:
    ~Visitor() = default;
  };

  ObjectParser();
  ~ObjectParser();

  // Returns the reason that `line` is not a valid object, or an empty view. Members before the
  // error may have been visited. Throws BadInput if parsing would need more memory than
  // --max-record allows.
  std::string_view ParseLine(const FileRangeLines& line, Visitor& visitor);
  // `object` must be part of a line that ParseLine accepted.
  void ParseNestedObject(std::string_view object, Visitor& visitor);

 private:
  class Walker;

  std::unique_ptr<Walker> walker_;
  std::string error_;
};

// A FileRangeLines::HintFunction for JSON Lines.
std::string_view GetLongJsonHint(std::string_view start);

// Minifies `json`, a valid array or object. Writes at most json.size() bytes to `out`, which must
// be padded like a Buffer.
std::string_view CompactJson(std::string_view json, char* out);

}  // namespace faro::table
