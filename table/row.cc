#include "table/row.h"

#include "faro/errors.h"

namespace faro::table {

std::string QuoteRow(std::string_view bytes) {
  return QuoteText(bytes.substr(0, bytes.find_last_not_of("\r\n") + 1));
}

}  // namespace faro::table
