#include "worker/attempts/build_id.h"

#include <elf.h>

#include <cstring>

namespace faro::worker {
namespace {

constexpr uint64_t kMaxBuildIdSize = 64;

template <class Header>
bool ReadHeader(const File& file, uint64_t offset, Header& header) {
  return file.ReadAt(offset, {reinterpret_cast<char*>(&header), sizeof header}) == sizeof header;
}

std::string ReadBytes(const File& file, uint64_t offset, size_t size) {
  std::string bytes(size, '\0');
  bytes.resize(file.ReadAt(offset, bytes));
  return bytes;
}

// Each note is a header, its owner's name and its content, and the last two end in padding.
std::string FindBuildIdInNotes(const File& file, const Elf64_Phdr& segment) {
  const uint64_t alignment = segment.p_align == 8 ? 8 : 4;
  const auto align_size = [&](uint64_t size) {
    return (size + alignment - 1) / alignment * alignment;
  };
  const std::string_view gnu(ELF_NOTE_GNU, sizeof ELF_NOTE_GNU);
  Elf64_Nhdr note{};
  uint64_t start = segment.p_offset;
  while (start - segment.p_offset < segment.p_filesz && ReadHeader(file, start, note)) {
    const uint64_t content = start + align_size(sizeof note + note.n_namesz);
    if (note.n_type == NT_GNU_BUILD_ID && note.n_descsz <= kMaxBuildIdSize &&
        ReadBytes(file, start + sizeof note, gnu.size()) == gnu) {
      return ReadBytes(file, content, note.n_descsz);
    }
    start = content + align_size(note.n_descsz);
  }
  return "";
}

}  // namespace

std::string ReadBuildId(const fs::path& program) {
  const File file = File::Open(program);
  Elf64_Ehdr elf_header{};
  if (!ReadHeader(file, 0, elf_header) || std::memcmp(elf_header.e_ident, ELFMAG, SELFMAG) != 0 ||
      elf_header.e_ident[EI_CLASS] != ELFCLASS64) {
    return "";
  }
  for (uint64_t index = 0; index < elf_header.e_phnum; ++index) {
    Elf64_Phdr segment{};
    if (!ReadHeader(file, elf_header.e_phoff + index * elf_header.e_phentsize, segment)) break;
    if (segment.p_type != PT_NOTE) continue;
    if (std::string id = FindBuildIdInNotes(file, segment); !id.empty()) return id;
  }
  return "";
}

}  // namespace faro::worker
