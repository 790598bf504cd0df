#include "table/parquet/bounds.h"

#include <cmath>

#include "table/parquet/decimals.h"
#include "table/parquet/leaf_values.h"
#include "table/parquet/plain_values.h"

namespace faro::table::parquet {
namespace {

constexpr size_t kMaxBoundSize = 128;

// Compares the first 8 bytes first, since most values differ from a bound there. 8 bytes must be
// readable at `a` and at `b`, which holds for any std::string and for padded buffers.
bool IsBytewiseLess(std::string_view a, std::string_view b) {
  const uint64_t a_prefix = LoadPrefix(a.data(), a.size());
  const uint64_t b_prefix = LoadPrefix(b.data(), b.size());
  return a_prefix == b_prefix ? a < b : a_prefix < b_prefix;
}

// Both functions preserve valid UTF-8. TruncateUpperBound returns false if it finds no upper bound
// within kMaxBoundSize.

void TruncateLowerBound(std::string& bound) {
  size_t size = kMaxBoundSize;
  while (size > 0 && (bound[size] & 0xc0) == 0x80) --size;
  bound.resize(size);
}

bool TruncateUpperBound(std::string& bound) {
  bound.resize(kMaxBoundSize);
  while (!bound.empty() && static_cast<uint8_t>(bound.back()) >= 0x7f) bound.pop_back();
  if (bound.empty()) return false;
  ++bound.back();
  return true;
}

}  // namespace

bool HasSortOrder(const Type& type) {
  switch (type.logical_type) {
    case LogicalType::kInt96:
    case LogicalType::kInterval:
    case LogicalType::kSpatial:
    case LogicalType::kNull:
      return false;
    default:
      return true;
  }
}

void BoundsFinder::ScanValues(std::string_view plain, const auto& is_less) {
  const char* cursor = plain.data();
  const uint32_t width = type_.width;
  std::string_view min_value = ReadPlainValue(width, cursor);
  std::string_view max_value = min_value;
  while (cursor != plain.end()) {
    const std::string_view raw = ReadPlainValue(width, cursor);
    if (is_less(max_value, raw)) {
      max_value = raw;
    } else if (is_less(raw, min_value)) {
      min_value = raw;
    }
  }

  // Stores up to kMaxBoundSize + 1 bytes, so that Finish can detect a longer value.
  const auto store_bound = [&](std::string_view raw, std::string& bound) {
    bound = raw.substr(0, kMaxBoundSize + 1);
    if (raw.size() > kMaxBoundSize && type_.logical_type == LogicalType::kDecimal)
      is_unbounded_ = true;
  };
  const bool is_first = !current_bounds_;
  if (is_first) current_bounds_.emplace();
  if (is_first || is_less(min_value, current_bounds_->min_value))
    store_bound(min_value, current_bounds_->min_value);
  if (is_first || is_less(current_bounds_->max_value, max_value))
    store_bound(max_value, current_bounds_->max_value);
}

template <class T>
void BoundsFinder::ScanIntegers(std::string_view plain) {
  ScanValues(plain, [](std::string_view a, std::string_view b) {
    return LoadUnaligned<T>(a.data()) < LoadUnaligned<T>(b.data());
  });
}

// Readers order NaN differently, so a chunk that contains NaN gets no bounds.
template <size_t kWidth>
void BoundsFinder::ScanFloats(std::string_view plain) {
  const auto load_float = [](const char* cursor) { return DecodeRawFloat({cursor, kWidth}); };
  bool has_nan = false;
  for (const char* cursor = plain.data(); cursor != plain.end(); cursor += kWidth) {
    has_nan |= std::isnan(load_float(cursor));
  }
  if (has_nan) is_unbounded_ = true;
  ScanValues(plain, [&](std::string_view a, std::string_view b) {
    return load_float(a.data()) < load_float(b.data());
  });
}

void BoundsFinder::Add(std::string_view plain) {
  if (is_unbounded_ || plain.empty()) return;
  const bool is_unsigned = type_.logical_type == LogicalType::kUnsigned;
  if (type_.logical_type == LogicalType::kFloat) {
    if (type_.width == 2) ScanFloats<2>(plain);
    if (type_.width == 4) ScanFloats<4>(plain);
    if (type_.width == 8) ScanFloats<8>(plain);
  } else if (type_.physical_type == PhysicalType::kInt32) {
    if (is_unsigned) return ScanIntegers<uint32_t>(plain);
    ScanIntegers<int32_t>(plain);
  } else if (type_.physical_type == PhysicalType::kInt64) {
    if (is_unsigned) return ScanIntegers<uint64_t>(plain);
    ScanIntegers<int64_t>(plain);
  } else if (type_.logical_type == LogicalType::kDecimal) {
    ScanValues(plain, IsDecimalLess);
  } else {
    ScanValues(plain, [](std::string_view a, std::string_view b) { return IsBytewiseLess(a, b); });
  }
}

std::optional<Bounds> BoundsFinder::Finish() const {
  if (is_unbounded_ || !current_bounds_) return std::nullopt;
  Bounds bounds = *current_bounds_;
  if (type_.logical_type == LogicalType::kFloat) {
    // Parquet requires a zero bound to cover -0 and +0. The sign is the last byte's high bit.
    if (DecodeRawFloat(bounds.min_value) == 0) bounds.min_value.back() = '\x80';
    if (DecodeRawFloat(bounds.max_value) == 0) bounds.max_value.back() = '\0';
  }
  bounds.is_min_exact = bounds.min_value.size() <= kMaxBoundSize;
  bounds.is_max_exact = bounds.max_value.size() <= kMaxBoundSize;
  if (bounds.is_min_exact && bounds.is_max_exact) return bounds;

  // A bound must be a valid value of its type, and a prefix of a JSON value is not.
  if (type_.width != 0 || type_.logical_type == LogicalType::kJson) return std::nullopt;
  if (!bounds.is_min_exact) TruncateLowerBound(bounds.min_value);
  if (!bounds.is_max_exact && !TruncateUpperBound(bounds.max_value)) return std::nullopt;
  return bounds;
}

}  // namespace faro::table::parquet
