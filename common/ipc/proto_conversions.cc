#include "common/ipc/proto_conversions.h"

#include <array>

namespace faro {
namespace {

constexpr std::array<std::pair<ErrorKind, pb::Failure::Kind>, 3> kFailureKinds = {{
    {ErrorKind::kUsage, pb::Failure::USAGE},
    {ErrorKind::kBadInput, pb::Failure::INPUT},
    {ErrorKind::kHost, pb::Failure::HOST},
}};

}  // namespace

pb::InputFile ToProto(const InputFile& file) {
  pb::InputFile message;
  message.set_path(file.path);
  message.set_name(file.name);
  message.set_size(file.size);
  if (file.modified_ns) message.set_modified_ns(*file.modified_ns);
  if (!file.etag.empty()) message.set_etag(file.etag);
  message.set_identity(file.identity);
  message.set_index(file.index);
  message.set_partition_directories(file.partition_depth);
  return message;
}

InputFile FromProto(const pb::InputFile& file) {
  return {.path = file.path(),
          .name = file.name(),
          .size = file.size(),
          .modified_ns = file.has_modified_ns() ? std::optional(file.modified_ns()) : std::nullopt,
          .etag = file.etag(),
          .identity = file.identity(),
          .index = file.index(),
          .partition_depth = file.partition_directories()};
}

pb::Run ToProto(const Run& run) {
  pb::Run message;
  message.set_file(run.file);
  message.set_offset(run.extent.offset);
  message.set_length(run.extent.length);
  message.set_records(run.extent.records);
  message.set_largest_block(run.extent.max_block_size);
  message.set_map_attempt(run.map_attempt);
  return message;
}

Run FromProto(const pb::Run& run) {
  return {run.file(),
          {run.offset(), run.length(), run.records(), run.largest_block()},
          run.map_attempt()};
}

pb::Failure MakeFailure(ErrorKind kind, std::string_view message) {
  pb::Failure failure;
  failure.set_message(std::string(message));
  for (const auto& [error_kind, failure_kind] : kFailureKinds) {
    if (error_kind == kind) failure.set_kind(failure_kind);
  }
  return failure;
}

ErrorKind GetErrorKind(const pb::Failure& failure) {
  for (const auto& [kind, failure_kind] : kFailureKinds) {
    if (failure_kind == failure.kind()) return kind;
  }
  return ErrorKind::kInternal;
}

}  // namespace faro
