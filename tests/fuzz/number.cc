// Two numbers' encodings order as strtold's values do. Times, and other formats, must not crash.

#include "table/keys/number.h"

#include <fuzzer/FuzzedDataProvider.h>

#include <cmath>

#include "table/keys/time.h"
#include "table/keys/time_format.h"

namespace {

struct Number {
  explicit Number(const std::string& text) {
    char* end = nullptr;
    value = std::strtold(text.c_str(), &end);
    const bool is_fully_parsed = !text.empty() && end == text.data() + text.size();
    const bool is_plain = text.find_first_not_of("0123456789+-.eE") == std::string::npos;
    is_comparable = faro::table::EncodeNumber(text, {}, encoding) && is_fully_parsed;
    if (is_plain && text.size() < 18 && is_comparable != is_fully_parsed) std::abort();

    faro::Encoder ignored;
    faro::table::EncodeNumber(text, {',', "."}, ignored);
    for (const char* format : {"", "%d/%m/%Y %H:%M:%S.%f", "epoch-ms", "epoch-ns"}) {
      faro::table::ParseTime(text, format);
    }
    faro::table::FindTimeFormatError(text);
  }

  long double value = 0;
  bool is_comparable = false;
  faro::Encoder encoding;
};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  FuzzedDataProvider input(data, size);
  const std::string first = input.ConsumeRandomLengthString();
  const std::string second = input.ConsumeRemainingBytesAsString();
  const Number a(first);
  const Number b(second);
  if (!a.is_comparable || !b.is_comparable) return 0;
  // strtold rounds, so it proves two numbers equal only if they are short.
  const bool is_exact = first.size() < 18 && second.size() < 18 && std::isnormal(a.value);
  if (a.value < b.value && a.encoding.bytes() >= b.encoding.bytes()) std::abort();
  if (is_exact && a.value == b.value && a.encoding.bytes() != b.encoding.bytes()) std::abort();
  return 0;
}
