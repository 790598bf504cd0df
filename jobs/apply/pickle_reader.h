#pragma once

#include <string>
#include <string_view>

#include "table/value.h"

namespace faro::apply {

// Reads the flat list that faro_runner/values.py has pickled.
class PickleReader {
 public:
  // The bytes must outlast it.
  explicit PickleReader(std::string_view pickle) : rest_(pickle) {}

  // Returns false after the last. A value lasts until the next call.
  bool Next(table::Value& value);

 private:
  std::string_view Take(size_t count);
  template <class T>
  T TakePlain();
  table::Value TextOf(std::string_view text);
  table::Value LongOf(std::string_view bytes);
  static table::Value TaggedOf(std::string_view bytes);

  std::string_view rest_;
  std::string scratch_;
};

}  // namespace faro::apply
