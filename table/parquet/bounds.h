#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "table/parquet/schema.h"

namespace faro::table::parquet {

// Whether Parquet defines a sort order for `type`. If so, Faro uses the same order.
bool HasSortOrder(const Type& type);

// The lower and upper bounds of a column chunk's values, as raw values.
struct Bounds {
  std::string min_value;
  std::string max_value;
  bool is_min_exact = true;
  bool is_max_exact = true;
};

class BoundsFinder {
 public:
  explicit BoundsFinder(const Type& type) : type_(type), is_unbounded_(!HasSortOrder(type)) {}

  // Extends the bounds to cover `plain`, which has the layout described in plain_values.h.
  void Add(std::string_view plain);
  // Returns nullopt if no values were added, the type has no sort order, or the bounds cannot be
  // truncated to the size limit.
  std::optional<Bounds> Finish() const;

 private:
  void ScanValues(std::string_view plain, const auto& is_less);
  template <class T>
  void ScanIntegers(std::string_view plain);
  template <size_t kWidth>
  void ScanFloats(std::string_view plain);

  Type type_;
  bool is_unbounded_;
  std::optional<Bounds> current_bounds_;  // Stores only a prefix of long values.
};

}  // namespace faro::table::parquet
