// Any bytes give the reference implementation's lines for any split size. Read as a compressed
// file, they give lines or an Error.

#include <fuzzer/FuzzedDataProvider.h>

#include <optional>

#include "common/fs/compression_signatures.h"
#include "tests/support/memory_file.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  FuzzedDataProvider input(data, size);
  const faro::LineOptions options{input.ConsumeIntegralInRange(1U, 5000U),
                                  input.ConsumeIntegralInRange(0U, 3U),
                                  input.ConsumeIntegralInRange(1U, 200U)};
  const uint64_t split_size = input.ConsumeIntegralInRange<uint64_t>(1 + size / 16, 1 + size);
  const std::string name =
      input.PickValueInArray({"in", "in", "in.gz", "in.zst", "in.bz2", "in.xz"});
  const std::string text = input.ConsumeRemainingBytesAsString();

  std::optional<std::vector<std::string>> lines;
  try {
    lines = faro::test::MemoryFile(text, name).ReadLines(name == "in" ? split_size : size, options);
  } catch (const faro::Error&) {
    lines.reset();
  }
  if (name != "in") return 0;

  const std::vector<std::string> expected =
      faro::test::ComputeReferenceLines(text, options.skip_lines);
  const bool expects_error = faro::DescribeCompressedData(name, text).has_value() ||
                             text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff") ||
                             std::ranges::any_of(expected, [&](const auto& line) {
                               return line.size() > options.max_record;
                             });
  if (expects_error ? lines.has_value() : lines != expected) std::abort();
  return 0;
}
