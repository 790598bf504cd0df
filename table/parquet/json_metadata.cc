#include "table/parquet/json_metadata.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

namespace faro::table::parquet {
namespace {

using Json = nlohmann::json;

// Parses `value`, calls `edit` on it, and serializes it again. Returns nullopt if `edit` returns
// false or the JSON is malformed.
std::optional<std::string> EditJson(std::string_view value, const auto& edit) try {
  Json json = Json::parse(value);
  return edit(json) ? std::optional(json.dump()) : std::nullopt;
} catch (const Json::exception&) {
  return std::nullopt;
}

void EraseElements(Json& array, const auto& predicate) {
  std::erase_if(array.get_ref<Json::array_t&>(), predicate);
}

void EraseMembers(Json& object, const auto& predicate) {
  std::erase_if(object.get_ref<Json::object_t&>(),
                [&](const auto& member) { return predicate(member.first, member.second); });
}

bool HasMember(const Json& object, const std::string& name, const Json& value) {
  return object.contains(name) && object.at(name) == value;
}

// Before 0.8, pyarrow wrote no field_name.
const Json& GetFieldName(const Json& pandas_column) {
  return pandas_column.at(pandas_column.contains("field_name") ? "field_name" : "name");
}

std::map<Json, Json> IndexByFieldName(const Json& pandas) {
  std::map<Json, Json> columns;
  for (const Json& column : pandas.at("columns")) columns.emplace(GetFieldName(column), column);
  return columns;
}

// Makes readers use the column's Arrow type. The entry itself remains, since an index needs one.
void RemovePandasType(Json& column) {
  column.update({{"pandas_type", "object"}, {"numpy_type", "object"}, {"metadata", nullptr}});
}

// Turns the index into ordinary columns.
void RemovePandasIndex(Json& pandas) {
  const Json index_columns = std::exchange(pandas.at("index_columns"), Json::array());
  EraseElements(pandas.at("columns"), [&](const Json& column) {
    return std::ranges::contains(index_columns, GetFieldName(column));
  });
}

void RemovePandasRowMetadata(Json& pandas, const Footer& footer) {
  // An element that is not a column's name is a RangeIndex, which labels rows by their position.
  EraseElements(pandas.at("index_columns"), [](const Json& index) { return !index.is_string(); });
  if (footer.range_index) {
    const std::string& name = footer.range_index->name;
    pandas.at("index_columns").push_back(name);
    pandas.at("columns").push_back({{"name", name},
                                    {"field_name", name},
                                    {"pandas_type", "int64"},
                                    {"numpy_type", "int64"},
                                    {"metadata", nullptr}});
  }
  // Categorical entries record the number and order of the categories. ARROW:schema still marks the
  // column.
  for (Json& column : pandas.at("columns")) {
    if (HasMember(column, "pandas_type", "categorical")) RemovePandasType(column);
  }
}

void IntersectPandas(Json& pandas, const Json& other) {
  const std::map<Json, Json> other_columns = IndexByFieldName(other);
  if (pandas.at("index_columns") != other.at("index_columns")) RemovePandasIndex(pandas);
  for (Json& column : pandas.at("columns")) {
    const auto found = other_columns.find(GetFieldName(column));
    if (found == other_columns.end() || found->second != column) RemovePandasType(column);
  }
  for (const char* const name : {"column_indexes", "attributes"}) {
    if (pandas.contains(name) && !HasMember(other, name, pandas.at(name))) pandas.erase(name);
  }
}

// Returns false if no geometry column remains.
bool RepairPrimaryColumn(Json& geo) {
  const Json& columns = geo.at("columns");
  if (columns.empty()) return false;
  if (!columns.contains(geo.at("primary_column").get<std::string>())) {
    geo["primary_column"] = columns.begin().key();
  }
  return true;
}

// An empty list of geometry types means that they are unknown.
void RemoveGeoRowMetadata(Json& geo) {
  for (Json& column : geo.at("columns")) {
    column.erase("bbox");
    if (column["geometry_types"].size() != 1) column["geometry_types"] = Json::array();
  }
}

void IntersectGeo(Json& geo, Json other) {
  for (const auto& [name, column] : geo.at("columns").items()) {
    Json& other_column = other.at("columns")[name];
    if (!other_column.is_object()) continue;
    if (column["geometry_types"] != other_column["geometry_types"]) {
      column["geometry_types"] = other_column["geometry_types"] = Json::array();
    }
    // Versions of PROJ write different PROJJSON for one coordinate reference system.
    const Json::json_pointer crs_id("/crs/id");
    if (column.contains(crs_id) && other_column.contains(crs_id) &&
        column.at(crs_id) == other_column.at(crs_id)) {
      other_column["crs"] = column["crs"];
    }
  }
  // An absent member has a default, so a column cannot merely lose the members that differ.
  EraseMembers(geo.at("columns"), [&](const std::string& name, const Json& column) {
    return !HasMember(other.at("columns"), name, column);
  });
}

}  // namespace

std::optional<RangeIndex> FindRangeIndex(std::string_view pandas_value, const Footer& footer) try {
  const Json index = Json::parse(pandas_value).at("index_columns").at(0);
  if (!HasMember(index, "kind", "range") || index.at("name").is_null()) return std::nullopt;
  const Json& name = index.at("name");
  const RangeIndex range{.name = name.is_string() ? name.get<std::string>() : name.dump(),
                         .start = index.at("start").get<int64_t>(),
                         .step = index.at("step").get<int64_t>()};
  if (range.step == 0 || std::ranges::contains(footer.root.children, range.name, &Node::name)) {
    return std::nullopt;
  }
  const __int128 distance = __int128{index.at("stop").get<int64_t>()} - range.start;
  const __int128 length = (distance + range.step - (range.step > 0 ? 1 : -1)) / range.step;
  return std::max<__int128>(length, 0) == footer.row_count ? std::optional(range) : std::nullopt;
} catch (const Json::exception&) {
  return std::nullopt;
}

std::optional<std::string> RemoveRowDependentMetadata(std::string_view key, std::string_view value,
                                                      const Footer& footer) {
  return EditJson(value, [&](Json& json) {
    key == kPandasKey ? RemovePandasRowMetadata(json, footer) : RemoveGeoRowMetadata(json);
    return true;
  });
}

std::optional<std::string> IntersectJsonMetadata(std::string_view key, std::string_view value,
                                                 std::string_view other_value) {
  return EditJson(value, [&](Json& json) {
    if (key == kPandasKey) {
      IntersectPandas(json, Json::parse(other_value));
      return true;
    }
    IntersectGeo(json, Json::parse(other_value));
    return RepairPrimaryColumn(json);
  });
}

std::optional<std::string> ProjectJsonMetadata(
    std::string_view key, std::string_view value,
    const std::function<bool(const std::string& column_name)>& is_unchanged) {
  return EditJson(value, [&](Json& json) {
    Json& columns = json.at("columns");
    if (key == kPandasKey) {
      RemovePandasIndex(json);
      json.erase("column_indexes");
      EraseElements(columns, [&](const Json& column) {
        return !is_unchanged(GetFieldName(column).get<std::string>());
      });
      return !columns.empty();
    }
    EraseMembers(columns,
                 [&](const std::string& name, const Json&) { return !is_unchanged(name); });
    for (Json& column : columns) column.erase("covering");  // "covering" references another column.
    return RepairPrimaryColumn(json);
  });
}

}  // namespace faro::table::parquet
