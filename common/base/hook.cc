#include "common/base/hook.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstdlib>

#include "common/base/error.h"
#include "common/base/file.h"

namespace faro {

void RunTestHook(std::string_view name, std::string_view detail) {
  static const char* const directory = std::getenv("FARO_TEST_HOOKS");
  if (directory == nullptr) return;

  sockaddr_un address{.sun_family = AF_UNIX};
  fmt::format("{}/{}", directory, name).copy(address.sun_path, sizeof address.sun_path - 1);
  const File test_socket(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "a test hook");
  if (connect(test_socket.descriptor(), reinterpret_cast<sockaddr*>(&address), sizeof address) !=
      0) {
    return;
  }
  const std::string message = fmt::format("{} {}\n", getpid(), detail);
  send(test_socket.descriptor(), message.data(), message.size(), MSG_NOSIGNAL);
  char reply_byte = 0;
  if (TEMP_FAILURE_RETRY(recv(test_socket.descriptor(), &reply_byte, 1, 0)) > 0) {
    throw Error(ErrorKind::kUnavailable, "a test dropped the message at hook {}", name);
  }
}

}  // namespace faro
