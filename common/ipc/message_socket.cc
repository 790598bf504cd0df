#include "common/ipc/message_socket.h"

#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "common/base/bytes.h"
#include "common/base/error.h"

namespace faro {
namespace {

bool ReceiveAll(const File& socket, std::span<char> buffer) {
  while (!buffer.empty()) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(recv(socket.descriptor(), buffer.data(), buffer.size(), 0));
    if (count <= 0) return false;
    buffer = buffer.subspan(count);
  }
  return true;
}

}  // namespace

bool SendMessage(const File& socket, const google::protobuf::MessageLite& message) {
  std::string frame(ViewAsBytes(static_cast<uint32_t>(message.ByteSizeLong())));
  message.AppendToString(&frame);
  for (std::string_view remaining = frame; !remaining.empty();) {
    const ssize_t count = TEMP_FAILURE_RETRY(
        send(socket.descriptor(), remaining.data(), remaining.size(), MSG_NOSIGNAL));
    if (count < 0) return false;
    remaining.remove_prefix(count);
  }
  return true;
}

bool ReceiveMessage(const File& socket, google::protobuf::MessageLite& message) {
  std::array<char, sizeof(uint32_t)> header{};
  if (!ReceiveAll(socket, header)) return false;
  if (const auto size = LoadUnaligned<uint32_t>(header.data()); size <= kMaxMessageSize) {
    std::string body(size, '\0');
    if (!ReceiveAll(socket, body)) return false;
    if (message.ParseFromString(body)) return true;
  }
  throw Error(ErrorKind::kInternal,
              "invalid message of {} bytes on the job's socket; code other than Faro wrote to it",
              LoadUnaligned<uint32_t>(header.data()));
}

}  // namespace faro
