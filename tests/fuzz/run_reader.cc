// Any bytes, read as a map's output or as a run, give records or a clear error.

#include <fuzzer/FuzzedDataProvider.h>
#include <sys/mman.h>

#include "common/base/error.h"
#include "engine/map_output_file.h"
#include "tests/support/runs.h"

namespace faro {
namespace {

// Wraps arbitrary bytes in blocks with valid checksums, which a fuzzer cannot guess.
std::string GenerateChecksummedBlocks(FuzzedDataProvider& input, RunExtent& extent) {
  std::string bytes;
  for (uint32_t sequence = 0; input.remaining_bytes() > 0; ++sequence) {
    const std::string records = input.ConsumeRandomLengthString();
    const BlockHeader header{
        0,
        static_cast<uint32_t>(records.size()),
        input.ConsumeIntegral<uint8_t>(),
        sequence,
        input.ConsumeBool() ? kUncompressedBlockVersion : kCompressedBlockVersion,
        input.ConsumeIntegral<uint8_t>()};
    std::string block = std::string(ViewAsBytes(header)) + records;
    StoreUnaligned(block.data(), ComputeBlockChecksum(block));
    extent.records += header.records;
    bytes += block;
  }
  return bytes;
}

void FuzzRunReader(FuzzedDataProvider input) {
  RunExtent extent{.max_block_size = input.ConsumeIntegral<uint16_t>()};
  const bool indexed = input.ConsumeBool();
  std::string bytes = input.ConsumeBool() ? GenerateChecksummedBlocks(input, extent)
                                          : input.ConsumeRemainingBytesAsString();
  extent.length = bytes.size();
  const File file(memfd_create("run", MFD_CLOEXEC), "run");
  file.Write(bytes);
  const std::string path = fmt::format("/proc/self/fd/{}", file.descriptor());
  try {
    for (const RunExtent& run : indexed ? ReadMapOutputIndex(file, 0) : std::vector{extent}) {
      test::ReadRun({path, run});
    }
  } catch (const CorruptRun&) {
    return;
  } catch (const Error&) {
    return;
  }
}

}  // namespace
}  // namespace faro

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  faro::FuzzRunReader({data, size});
  return 0;
}
