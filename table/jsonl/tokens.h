#pragma once

// Parses JSON strings and numbers. simdjson's own functions reject some valid ones, such as 1e999
// and an unpaired surrogate, and do not preserve a number's source text.

#include <string_view>

#include "table/value.h"

namespace faro::table {

// Whether `token` is a number, true, false or null; or NaN, Infinity or -Infinity, as Python writes
// them.
bool IsJsonAtom(std::string_view token);
// Returns the value of `token`, which must satisfy IsJsonAtom.
Value ParseJsonAtom(std::string_view token);

// Returns the first invalid escape in `text`, or an empty view.
std::string_view FindBadJsonEscape(std::string_view text);
// Unescapes `text`, the content of a valid string, and writes at most text.size() bytes to `out`.
// An unpaired surrogate is encoded like any other code point (WTF-8), so that distinct strings stay
// distinct.
std::string_view UnescapeJson(std::string_view text, char* out);

}  // namespace faro::table
