#pragma once

#include <string>
#include <string_view>

#include "faro/codec.h"

namespace faro::table {

// Appends bytes that sort in the natural order of `text`, in which runs of digits compare by value.
void EncodeNatural(std::string_view text, std::string& scratch, Encoder& out);

}  // namespace faro::table
