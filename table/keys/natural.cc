#include "table/keys/natural.h"

#include <algorithm>

namespace faro::table {

void EncodeNatural(std::string_view text, std::string& scratch, Encoder& out) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  scratch.clear();
  for (const char* cursor = text.begin(); cursor != text.end();) {
    if (!is_digit(*cursor)) {
      scratch += *cursor++;
      continue;
    }
    // A run of digits is encoded as '0', so that it sorts like a digit, then its length, then its
    // digits.
    while (cursor != text.end() && *cursor == '0') ++cursor;
    const std::string_view digits(cursor, std::find_if_not(cursor, text.end(), is_digit));
    scratch += '0';
    scratch.append(digits.size() / 255, '\xff');
    scratch += static_cast<char>(digits.size() % 255);
    scratch += digits;
    cursor = digits.end();
  }
  out.AppendTerminated(scratch);
}

}  // namespace faro::table
