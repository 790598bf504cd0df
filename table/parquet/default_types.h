#pragma once

// The default Parquet types for columns that have no Parquet type yet, and their raw encoding.

#include <string>
#include <string_view>

#include "faro/codec.h"
#include "table/column_type.h"
#include "table/parquet/schema.h"

namespace faro::table::parquet {

Type GetDefaultType(const ColumnType& type);

class RawEncoder {
 public:
  // Encodes the non-null `value` for `leaf`, whose type comes from GetDefaultType. The result is
  // valid until the next call. Throws BadInput if `value` does not fit the type.
  std::string_view Encode(const Value& value, const Node& leaf);

 private:
  template <class T>
  std::string_view EncodePlain(const T& plain);
  std::string_view EncodeText(const Value& value);
  std::string_view EncodeDecimal(const Value& value, const Node& leaf);
  std::string_view EncodeTime(const Value& value, const Node& leaf);

  Encoder raw_;
  std::string text_;
};

}  // namespace faro::table::parquet
