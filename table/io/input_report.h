#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "faro/codec.h"
#include "table/keys/caster.h"

namespace faro::table {

// What maps have learnt of an input's columns, for the job's last task.
struct InputReport {
  // What the values of a key without a type have looked like.
  struct Looks {
    bool are_all_numbers_in_text() const { return numbers_in_text && !numbers && !other_text; }

    bool numbers = false;
    bool numbers_in_text = false;
    bool other_text = false;
    // Of a join key: whether it has had text that is UTF-8 but not ASCII, and the first file in
    // which it has had text that is not UTF-8.
    bool non_ascii_utf8 = false;
    std::string non_utf8_file;
  };

  struct Column {
    bool is_in_a_record = false;
    Looks looks;
    std::string unit;  // The percent or currency sign of its numbers.
    PointEvidence points;
  };

  // Both throw BadInput if a column has had two units.
  void Add(const std::string& name, const Column& column);
  void Merge(const InputReport& other);
  // Throws BadInput if the points in a column may be either decimal marks or thousands separators.
  void CheckDecimalPoints() const;

  void Encode(Encoder& out) const;
  static InputReport Decode(Decoder& in);

  bool has_rows = false;
  std::map<std::string, Column> columns;  // The named ones, and those with a unit.
};

}  // namespace faro::table
