#pragma once

// The two footer keys whose JSON describes individual columns: pandas's and GeoParquet's.

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "table/parquet/footer.h"

namespace faro::table::parquet {

inline constexpr std::string_view kPandasKey = "pandas";
inline constexpr std::string_view kGeoKey = "geo";

// Returns the named RangeIndex that a value of kPandasKey declares, if it has one value for each of
// the footer's rows and no column has its name.
std::optional<RangeIndex> FindRangeIndex(std::string_view pandas_value, const Footer& footer);

// The functions below take one of those two keys and its values. They return nothing if a value is
// malformed or no part of it remains.

// Removes the parts of `value` that depend on the file's particular rows or their order.
std::optional<std::string> RemoveRowDependentMetadata(std::string_view key, std::string_view value,
                                                      const Footer& footer);

// Returns the metadata common to `value` and `other_value`, which are results of
// RemoveRowDependentMetadata.
std::optional<std::string> IntersectJsonMetadata(std::string_view key, std::string_view value,
                                                 std::string_view other_value);

// For an output whose schema is not the input's: keeps only what describes the unchanged columns.
std::optional<std::string> ProjectJsonMetadata(
    std::string_view key, std::string_view value,
    const std::function<bool(const std::string& column_name)>& is_unchanged);

}  // namespace faro::table::parquet
