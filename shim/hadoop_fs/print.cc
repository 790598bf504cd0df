// -cat and -text.

#include <unistd.h>

#include "common/base/bytes.h"
#include "common/fs/decompress.h"
#include "common/fs/local_file_system.h"
#include "shim/hadoop_fs/commands.h"
#include "shim/hadoop_fs/transfer.h"

namespace faro::hadoop_fs {
namespace {

File OpenStdout() { return File::Duplicate(STDOUT_FILENO, "stdout"); }

void PrintRawBytes(const Path& path) {
  if (path.IsDirectory()) throw path.MakeError(kIsDirectoryMessage);
  std::error_code ignored;
  if (fs::is_regular_file(path.absolute(), ignored) &&
      fs::equivalent(path.absolute(), "/proc/self/fd/1", ignored) && path.GetStatus().st_size > 0) {
    throw path.MakeError("Is also the output, and would grow indefinitely");
  }
  CopyBytes(File::Open(path.absolute()), OpenStdout());
}

// The extension of `name` determines the compression codec.
void PrintDecompressed(const Path& path, const std::string& name) {
  LocalFileSystem files;
  const InputFile file{
      .path = path.absolute(), .name = name, .size = fs::file_size(path.absolute())};
  const File out = OpenStdout();
  std::string buffer(256 * kKiB, '\0');
  try {
    const std::unique_ptr<Source> content = OpenContent(files, file, 0);
    while (const size_t count = content->Read(buffer)) out.Write({buffer.data(), count});
  } catch (const CorruptArchive& error) {
    throw path.MakeError(error.what());
  }
}

void PrintAsText(const Path& path) {
  if (!S_ISREG(path.GetStatus().st_mode)) return PrintRawBytes(path);
  std::string magic(4, '\0');
  magic.resize(File::Open(path.absolute()).Read(magic));
  const fs::path name = path.absolute().filename();
  if (magic.starts_with("\x1f\x8b")) return PrintDecompressed(path, name.native() + ".gz");
  if (!magic.empty() && IsCompressed(name.native())) return PrintDecompressed(path, name);

  constexpr char kLastSequenceVersion = 6;
  if (magic.size() == 4 && magic.starts_with("SEQ") && magic[3] <= kLastSequenceVersion)
    throw path.MakeError("Sequence files are not supported");
  if (magic == "Obj\x01") throw path.MakeError("Avro is not supported");
  if (name.extension() == ".snappy" || name.extension() == ".lz4" || name.extension() == ".lzo")
    throw path.MakeError("This codec is not supported");
  PrintRawBytes(path);
}

}  // namespace

void RunCat(Invocation& call) { call.ForEachExistingPath(call.ExpandOperands(), PrintRawBytes); }

void RunText(Invocation& call) { call.ForEachExistingPath(call.ExpandOperands(), PrintAsText); }

}  // namespace faro::hadoop_fs
