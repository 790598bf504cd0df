#include "common/base/ids.h"

#include <sys/random.h>

#include <algorithm>
#include <cctype>

#include "common/base/error.h"
#include "common/base/text.h"

namespace faro {

std::string GenerateRandomHex(size_t digit_count) {
  std::string text(digit_count, '\0');
  if (getentropy(text.data(), text.size()) != 0) throw MakeSystemError("read", "random bytes");
  for (char& digit : text) digit = "0123456789abcdef"[digit & 0xf];
  return text;
}

std::string ValidateId(std::string id) {
  const auto is_allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-'; };
  if (id.empty() || id.size() > 64 || !std::ranges::all_of(id, is_allowed)) {
    throw Error(ErrorKind::kBadInput,
                "{} is not a valid id; expected 1 to 64 letters, digits and dashes", QuoteText(id));
  }
  return id;
}

std::string ValidateFileName(std::string name) {
  if (name.empty() || name == "." || name == ".." ||
      name.find_first_of(std::string_view("/\0", 2)) != std::string::npos) {
    throw Error(ErrorKind::kBadInput, "{} is not a valid file name", QuoteText(name));
  }
  return name;
}

}  // namespace faro
