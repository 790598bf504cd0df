#pragma once

// Converts runs, input files and errors to and from their Protobuf messages.

#include "common/base/error.h"
#include "common/base/run.h"
#include "common/fs/file_system.h"
#include "proto/task.pb.h"

namespace faro {

pb::InputFile ToProto(const InputFile& file);
InputFile FromProto(const pb::InputFile& file);

pb::Run ToProto(const Run& run);
Run FromProto(const pb::Run& run);

// An ErrorKind that the scheduler does not distinguish is converted back as kInternal.
pb::Failure MakeFailure(ErrorKind kind, std::string_view message);
ErrorKind GetErrorKind(const pb::Failure& failure);

}  // namespace faro
