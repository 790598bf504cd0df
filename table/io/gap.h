#pragma once

// How far apart two times or numbers may be, as in --session and --tolerance.

#include <algorithm>
#include <optional>
#include <string_view>

#include "table/io/records.h"

namespace faro::table {

// A number, or a time in seconds, in units of 10^-18. Further digits are dropped.
using Position = __int128;

class Gap {
 public:
  // Reads a number, with a unit of ns, us, ms, s, m, h or d if it is a time. It stops the job if
  // the option has another form.
  static std::optional<Gap> Read(JobBase& job, std::string_view option, std::string_view help);

  // Throws BadInput unless the field's values may be of the gap's kind.
  void Check(const Field& field) const;
  // Appends the field to a key, and gives its position: nothing for an empty value. Returns false
  // if it has set the record aside.
  bool AppendKey(Records& records, FieldReader& reader, Encoder& key,
                 std::optional<Position>& position) const;

  bool Spans(Position a, Position b) const {
    const auto distance = static_cast<unsigned __int128>(std::max(a, b)) - std::min(a, b);
    return distance <= static_cast<unsigned __int128>(size_);
  }

 private:
  Gap(std::string_view option, Position size, bool is_time)
      : option_(option), size_(size), is_time_(is_time) {}

  std::string_view option_;
  Position size_;
  bool is_time_;
};

}  // namespace faro::table
