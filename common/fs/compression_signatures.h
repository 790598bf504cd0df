#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace faro {

// The number of leading bytes that DescribeCompressedData needs, unless the file is shorter.
inline constexpr size_t kSignaturePrefixSize = 265;

// If content that starts with `prefix` is compressed or an archive, returns its format and a
// remedy, worded to follow "the file is". The file's `name` indicates whether it was already
// decompressed.
std::optional<std::string> DescribeCompressedData(std::string_view name, std::string_view prefix);

}  // namespace faro
