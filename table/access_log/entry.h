#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "table/value.h"

namespace faro::table {

// One line of a log:
//   host ident user [27/Oct/2024:02:50:00 +0200] "request" status bytes "referer" "agent" ...
// The common format ends after the bytes.
class LogEntry {
 public:
  enum Field : uint8_t {
    kHost,
    kIdent,
    kUser,
    kTime,
    kMethod,
    kPath,
    kProtocol,
    kStatus,
    kBytes,
    kReferer,
    kAgent,
    kFieldCount,
  };

  static Value::Kind GetFieldKind(Field field);

  // Returns the reason that `line` is not a log entry, or an empty view.
  std::string_view Parse(std::string_view line);
  // The value's text is valid until the next Parse, while the line exists.
  Value GetFieldValue(Field field);

 private:
  // Each Parse method returns an error message, or an empty view.
  std::string_view ParseClient(std::string_view client);
  std::string_view ParseFromRequest(std::string_view remaining);
  void SplitRequest(std::string_view request);

  std::array<std::string_view, kFieldCount> raw_fields_;  // A dash for each missing field.
  std::array<std::string, kFieldCount> decoded_fields_;   // Filled lazily by GetFieldValue.
  Timestamp time_;
  int64_t status_ = 0;
  int64_t bytes_ = 0;
};

}  // namespace faro::table
