#pragma once

#include <functional>
#include <map>
#include <string>

#include "faro/raw_job.h"

namespace faro::streaming {

// Implements `-reducer aggregate`: combines the values of each key FUNCTION:ID. Throws BadInput for
// an invalid key or value.
class Aggregator {
 public:
  // If `is_combiner`, the records passed to `on_record` are valid input for another Aggregator.
  Aggregator(bool is_combiner, std::function<void(const RawRecord&)> on_record)
      : is_combiner_(is_combiner), on_record_(std::move(on_record)) {}

  // Equal keys must be adjacent.
  bool Write(const RawRecord& record);
  void Finish();

 private:
  enum class Function {
    kNone,
    kLongSum,
    kLongMax,
    kLongMin,
    kDoubleSum,
    kStringMax,
    kStringMin,
    kUniqueCount,
    kHistogram
  };

  void BeginKey(std::string_view key);
  int64_t ParseLong(std::string_view value) const;
  double ParseDouble(std::string_view value) const;
  std::string FormatHistogram() const;
  void EmitValue(std::string_view value) const;

  bool is_combiner_;
  std::function<void(const RawRecord&)> on_record_;

  Function function_ = Function::kNone;
  std::string key_;
  int64_t long_ = 0;
  double double_ = 0;
  std::string text_;
  std::map<std::string, int64_t> item_counts_;
};

}  // namespace faro::streaming
