#pragma once

// Decodes a page's values, in any encoding, to raw values. A raw value is the value's PLAIN
// encoding without a length prefix, and for a bool one byte.

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "table/parquet/page_header.h"
#include "table/parquet/schema.h"

namespace faro::table::parquet {

// The values of a dictionary page. The page's bytes must outlive this object.
class DictionaryValues {
 public:
  // Indexes the `count` values in `page`. Throws ReadError.
  DictionaryValues(const Type& type, std::string_view page, uint32_t count);

  uint32_t size() const { return count_; }
  std::string_view operator[](size_t index) const {
    if (width_ != 0) return {page_ + index * width_, width_};
    return {page_ + starts_[index], starts_[index + 1] - starts_[index] - sizeof(uint32_t)};
  }

 private:
  const char* page_;
  uint32_t width_;
  uint32_t count_;
  std::vector<uint32_t> starts_;  // Offsets of variable-size values, plus an end sentinel.
};

class ValueDecoder {
 public:
  virtual ~ValueDecoder() = default;

  // Decodes into `values` and returns the count: at least 1, and less than values.size() only to
  // save memory. The views are valid until the next call. Throws ReadError.
  virtual size_t Decode(std::span<std::string_view> values) = 0;
};

// `bytes` must be followed by padding, as in a Buffer. `bytes` and `dictionary`, which may be null,
// must outlive the decoder. Throws ReadError.
std::unique_ptr<ValueDecoder> NewValueDecoder(Encoding encoding, const Type& type,
                                              std::string_view bytes,
                                              const DictionaryValues* dictionary);

}  // namespace faro::table::parquet
