#include "table/io/field.h"

#include <fmt/core.h>

#include "faro/errors.h"

namespace faro::table {

void RequireType(const Field& field, std::string_view option) {
  if (field.key.has_type || !field.is_untyped) return;
  throw BadInput(fmt::format(
      "{} compares the values of {}, which have no type; give one, as in {}, {} "
      "or {}",
      option, QuoteText(field.name()), QuoteShellArgument(field.name() + ":number"),
      QuoteShellArgument(field.name() + ":time"), QuoteShellArgument(field.name() + ":text")));
}

}  // namespace faro::table
