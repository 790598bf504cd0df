#pragma once

// Parses times from text, in a format that time_format.h describes.

#include <optional>
#include <string>
#include <string_view>

#include "table/value.h"

namespace faro::table {

// Returns nullopt if `text` is not a valid time in `format`.
std::optional<Timestamp> ParseTime(std::string_view text, const std::string& format);
// A faster ParseTime for ISO 8601. Returns false if `text` is not a valid time.
bool ParseIsoTime(std::string_view text, Timestamp& timestamp);

}  // namespace faro::table
