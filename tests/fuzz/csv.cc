// For any bytes and any split size, the rows equal those of one sequential pass, or both readers
// reject the input.

#include "tests/support/csv.h"

#include <fuzzer/FuzzedDataProvider.h>

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  FuzzedDataProvider input(data, size);
  const faro::CsvDialect dialect{.delimiter = input.PickValueInArray({',', '\t'}),
                                 .line_end = input.PickValueInArray({'\n', '\r'}),
                                 .quotes = input.ConsumeBool(),
                                 .backslashes = input.ConsumeBool(),
                                 .comment = input.PickValueInArray({'\0', '#'})};
  const auto file_range_size = input.ConsumeIntegralInRange<size_t>(1 + size / 8, 1 + size);
  const std::string text = input.ConsumeRemainingBytesAsString();
  if (faro::test::ReadCsvInFileRanges(text, dialect, file_range_size) !=
      faro::test::ReadCsvSequentially(text, dialect)) {
    std::abort();
  }
  return 0;
}
