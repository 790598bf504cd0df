#pragma once

#include <span>
#include <string>
#include <string_view>

#include "table/io/records.h"

namespace faro::sort {

// Sets `name` to that of the file of the current record's group, without an extension: COLUMN=VALUE
// for each of its `keys`. A long name is cut, and ends in a hash of the encoded `group`.
void NameGroupFile(table::Records& records, std::span<table::FieldReader* const> keys,
                   std::string_view group, std::string& name);

// Throws BadInput for two groups whose files have this name.
[[noreturn]] void ThrowFileNameClash(std::string_view name);

}  // namespace faro::sort
