#pragma once

// Formats values as text and as JSON. These functions do not accept kRaw values.

#include <string>
#include <string_view>

#include "faro/codec.h"
#include "table/value.h"

namespace faro::table {

// Returns `value` as an unquoted CSV field; null is empty. The result is a view into `value` or
// `scratch`. A double has the fewest digits that round-trip, and always a point or an exponent. A
// time is in ISO 8601, with 0, 3, 6 or 9 fractional digits.
std::string_view FormatValue(const Value& value, std::string& scratch);

// Times become strings, and a double that JSON cannot represent, such as NaN, becomes null. Throws
// BadRecord for kText that is not UTF-8; in kBytes, invalid bytes become \xNN.
void AppendJson(const Value& value, Encoder& out);
void AppendJsonString(std::string_view text, Encoder& out);

// Returns the double nearest to `number`, for which is_number() must be true.
double GetValueAsDouble(const Value& number);

}  // namespace faro::table
