#pragma once

#include <google/protobuf/message_lite.h>

#include "common/base/file.h"

namespace faro {

// The descriptor of a job process's socket, and the environment variable that announces it.
inline constexpr int kJobSocket = 3;
inline constexpr const char* kJobSocketVariable = "FARO_JOB_SOCKET";
// The descriptor of the socket on which the worker serves files that the process cannot access.
inline constexpr int kStorageSocket = 4;
// Set if the process runs a task, in which case its working directory contains its side files.
inline constexpr const char* kTaskVariable = "FARO_TASK";
// The value of $LD_LIBRARY_PATH before the bundled libraries were added, for the job's children.
inline constexpr const char* kLibraryPathVariable = "FARO_LIBRARY_PATH";

// The maximum size of a message, and therefore of a task and of its result.
inline constexpr uint32_t kMaxMessageSize = 256 << 20;

// Sends `message` with a 32-bit length prefix. Returns false if the peer has disconnected.
bool SendMessage(const File& socket, const google::protobuf::MessageLite& message);

// Returns false if the peer disconnected before a complete message arrived.
bool ReceiveMessage(const File& socket, google::protobuf::MessageLite& message);

}  // namespace faro
