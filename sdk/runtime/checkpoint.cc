#include "sdk/runtime/checkpoint.h"

#include <unistd.h>

#include "common/base/buffer.h"
#include "common/base/error.h"
#include "common/ipc/proto_conversions.h"
#include "common/output/staging.h"
#include "common/output/written_file.h"
#include "engine/map_output_file.h"

namespace faro::internal {
namespace {

constexpr size_t kCopySize = kMiB;

void ReadFully(Source& source, const InputFile& file, std::span<char> buffer) {
  while (!buffer.empty()) {
    const size_t count = source.Read(buffer);
    if (count == 0) throw Error(ErrorKind::kHost, "the checkpoint {} is truncated", file.name);
    buffer = buffer.subspan(count);
  }
}

std::vector<RunExtent> ReadCheckpointIndex(TaskContext& context, const InputFile& file) {
  const auto read_at = [&](uint64_t offset, std::span<char> buffer) {
    ReadFully(*context.files.Open(file, offset), file, buffer);
  };
  try {
    return ReadMapOutputIndex(file.name, file.size, read_at, context.task.index());
  } catch (const Error& error) {
    throw Error(error.kind(), "cannot read a loop's checkpoint: {}", error.what());
  }
}

void CopyRun(TaskContext& context, const InputFile& file, const RunExtent& run,
             const File& destination) {
  const Buffer buffer(kCopySize);
  const std::unique_ptr<Source> source = context.files.Open(file, run.offset);
  for (uint64_t remaining = run.length; remaining > 0;) {
    const size_t count = std::min<uint64_t>(remaining, buffer.size());
    ReadFully(*source, file, {buffer.data(), count});
    destination.Write({buffer.data(), count});
    remaining -= count;
  }
}

}  // namespace

void WriteCheckpoint(TaskContext& context) {
  const File runs = File::Open(context.task.map_output_file());
  const std::unique_ptr<Sink> checkpoint = RecordWrites(
      context.files.Create(fs::path(context.task.output_directory()) / kCheckpointName),
      *context.result.mutable_checkpoint());
  const Buffer buffer(kCopySize);
  while (const size_t count = runs.Read({buffer.data(), buffer.size()}))
    checkpoint->Write({buffer.data(), count});
  context.result.set_checkpoint_size(checkpoint->Finish());
}

std::vector<Run> ReadCheckpoints(TaskContext& context, const pb::StepSource& source,
                                 const std::string& copy_name) {
  const fs::path copy_path = fs::path(context.task.scratch_directory()) / copy_name;
  File copy = File::Create(copy_path, 0600);
  std::vector<Run> runs;
  for (const pb::InputFile& checkpoint : source.checkpoints()) {
    const InputFile file = FromProto(checkpoint);
    // The path contains the job's random id, so it cannot refer to an unrelated local file.
    const bool is_local = access(file.path.c_str(), R_OK) == 0;
    for (RunExtent run : is_local ? ReadMapOutputIndex(File::Open(file.path), context.task.index())
                                  : ReadCheckpointIndex(context, file)) {
      context.result.set_input_bytes(context.result.input_bytes() + run.length);
      if (!is_local) {
        const uint64_t start = copy.GetSize();
        CopyRun(context, file, run, copy);
        run.offset = start;
      }
      runs.push_back({is_local ? file.path : copy_path.native(), run});
    }
  }
  copy.Close();
  return runs;
}

}  // namespace faro::internal
