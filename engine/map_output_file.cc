#include "engine/map_output_file.h"

#include "common/base/error.h"

namespace faro {
namespace {

constexpr uint64_t kMagic = 0x3170616d6f726166;  // "faromap1"

struct Footer {
  uint32_t partitions;
  uint32_t spills;
  uint64_t magic;
};

// The checksum also covers `partition` and `footer`, so that it detects a misplaced entry or a
// corrupt footer.
uint64_t ComputeEntryChecksum(std::string_view extents, uint32_t partition, const Footer& footer) {
  return HashBytes(extents, HashBytes(ViewAsBytes(footer), partition));
}

}  // namespace

std::string EncodeMapOutputIndex(const std::vector<Spill>& spills, uint32_t partitions) {
  const Footer footer{partitions, static_cast<uint32_t>(spills.size()), kMagic};
  std::string index;
  for (uint32_t partition = 0; partition < partitions; ++partition) {
    const size_t start = index.size();
    for (const Spill& spill : spills) index += ViewAsBytes(spill[partition]);
    index +=
        ViewAsBytes(ComputeEntryChecksum(std::string_view(index).substr(start), partition, footer));
  }
  return index += ViewAsBytes(footer);
}

std::vector<RunExtent> ReadMapOutputIndex(const File& file, uint32_t partition) {
  const auto read_at = [&](uint64_t offset, std::span<char> buffer) {
    file.ReadAt(offset, buffer);
  };
  return ReadMapOutputIndex(file.name(), file.GetSize(), read_at, partition);
}

std::vector<RunExtent> ReadMapOutputIndex(std::string_view name, uint64_t file_size,
                                          const ReadAt& read_at, uint32_t partition) {
  const auto check_index = [&](bool is_valid) {
    if (!is_valid) throw Error(ErrorKind::kHost, "the index of {} is corrupt", name);
  };
  Footer footer{};
  check_index(file_size >= sizeof footer);
  const uint64_t index_end = file_size - sizeof footer;
  read_at(index_end, {reinterpret_cast<char*>(&footer), sizeof footer});

  const uint64_t extents_size = footer.spills * sizeof(RunExtent);
  const uint64_t entry_size = extents_size + sizeof(uint64_t);
  check_index(footer.magic == kMagic && partition < footer.partitions &&
              entry_size <= index_end / footer.partitions);
  std::string entry(entry_size, '\0');
  read_at(index_end - (footer.partitions - partition) * entry_size, entry);
  check_index(LoadUnaligned<uint64_t>(&entry[extents_size]) ==
              ComputeEntryChecksum({entry.data(), extents_size}, partition, footer));

  std::vector<RunExtent> runs;
  for (size_t at = 0; at < extents_size; at += sizeof(RunExtent)) {
    const auto run = LoadUnaligned<RunExtent>(&entry[at]);
    check_index(run.offset + run.length <= index_end - footer.partitions * entry_size);
    if (run.records > 0) runs.push_back(run);
  }
  return runs;
}

}  // namespace faro
