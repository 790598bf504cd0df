#pragma once

// The formats by name. Only this and the result's writer know which there are.

#include <memory>
#include <optional>
#include <string_view>

#include "faro/table.h"
#include "table/format.h"

namespace faro::table {

enum class FormatKind : char { kCsv, kJsonLines, kParquet, kAccessLog };

// What a file's name ends in, before any compression: with its dot, and in lower case.
std::string ExtensionOfName(std::string_view file);
std::optional<FormatKind> FormatOfExtension(std::string_view extension);

// As --format spells it.
std::optional<FormatKind> FormatNamed(std::string_view name);
std::string_view NameOf(FormatKind kind);
std::string_view ExtensionOf(FormatKind kind);

std::unique_ptr<Format> NewFormat(FormatKind kind, const TableFormat& csv);

}  // namespace faro::table
