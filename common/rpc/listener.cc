#include "common/rpc/listener.h"

#include <absl/cleanup/cleanup.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <set>

#include "common/base/wait.h"

namespace faro::rpc {
namespace {

constexpr std::string_view kAbstractScheme = "unix-abstract:";

// Whether `descriptor` is within `reserve_count` * `reserve_size` of RLIMIT_NOFILE. The kernel
// allocates the lowest free number, so a new descriptor's number shows how many are in use.
bool IsInDescriptorReserve(int descriptor, int reserve_count) {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const rlim_t reserve_size = std::min<rlim_t>(limit.rlim_cur / 4, 1024);
  return static_cast<rlim_t>(descriptor) >= limit.rlim_cur - reserve_count * reserve_size;
}

void SetSocketOption(int socket, int level, int option, int value) {
  setsockopt(socket, level, option, &value, sizeof value);
}

// Appends a listening socket to `sockets`, unless this host does not have `address`. Returns false
// if `address` is in use.
bool AddListeningSocket(const sockaddr* address, socklen_t size, std::vector<File>& sockets) {
  File file(socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), "a socket");
  SetSocketOption(file.descriptor(), SOL_SOCKET, SO_REUSEADDR, 1);
  SetSocketOption(file.descriptor(), IPPROTO_IPV6, IPV6_V6ONLY, 0);
  if (bind(file.descriptor(), address, size) != 0 || listen(file.descriptor(), SOMAXCONN) != 0) {
    return errno != EADDRINUSE;
  }
  sockets.push_back(std::move(file));
  return true;
}

std::vector<File> ListenOnAbstractSocket(std::string_view name) {
  sockaddr_un address{.sun_family = AF_UNIX};
  const size_t size = name.copy(address.sun_path + 1, sizeof address.sun_path - 1);
  std::vector<File> sockets;
  AddListeningSocket(reinterpret_cast<sockaddr*>(&address),
                     offsetof(sockaddr_un, sun_path) + 1 + size, sockets);
  return sockets;
}

std::string GetLocalPort(const File& socket) {
  sockaddr_in6 address{};  // IPv4 and IPv6 addresses have the port at the same offset.
  socklen_t size = sizeof address;
  getsockname(socket.descriptor(), reinterpret_cast<sockaddr*>(&address), &size);
  return std::to_string(ntohs(address.sin6_port));
}

// Listens on every address that `host` resolves to, all with the same port.
std::vector<File> ListenOnHost(const std::string& host, const std::string& port) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* addresses = nullptr;
  if (getaddrinfo(host.c_str(), port.c_str(), &hints, &addresses) != 0) return {};
  const absl::Cleanup release = [&] { freeaddrinfo(addresses); };

  std::vector<File> sockets;
  std::set<std::string> seen;
  for (const addrinfo* entry = addresses; entry != nullptr; entry = entry->ai_next) {
    if (!seen.emplace(reinterpret_cast<char*>(entry->ai_addr), entry->ai_addrlen).second) continue;
    if (!sockets.empty()) {
      reinterpret_cast<sockaddr_in*>(entry->ai_addr)->sin_port =
          htons(std::stoi(GetLocalPort(sockets.front())));
    }
    if (!AddListeningSocket(entry->ai_addr, entry->ai_addrlen, sockets)) return {};
  }
  return sockets;
}

std::vector<File> ListenOnAddress(const std::string& address) {
  if (address.starts_with(kAbstractScheme)) {
    return ListenOnAbstractSocket(address.substr(kAbstractScheme.size()));
  }
  const size_t colon = address.rfind(':');
  const std::string port = address.substr(colon + 1);
  std::string host = address.substr(0, colon);
  if (host.starts_with('[')) host = host.substr(1, host.size() - 2);
  if (host != "0.0.0.0" && host != "::") return ListenOnHost(host, port);
  // Either wildcard address means both IPv4 and IPv6, as far as the host supports them.
  std::vector<File> sockets = ListenOnHost("::", port);
  if (sockets.empty()) sockets = ListenOnHost("0.0.0.0", port);
  return sockets;
}

}  // namespace

Listener::Listener(std::string address)
    : address_(std::move(address)), sockets_(ListenOnAddress(address_)) {
  if (sockets_.empty()) {
    throw Error(ErrorKind::kHost,
                "cannot listen on {}: it is in use, or not an address of this host", address_);
  }
  if (address_.ends_with(":0") && !address_.starts_with(kAbstractScheme)) {
    address_.replace(address_.size() - 1, 1, GetLocalPort(sockets_.front()));
  }
}

void Listener::Start(std::function<void(int)> on_connection) {
  thread_ =
      std::jthread([this, on_connection = std::move(on_connection)](const std::stop_token& stop) {
        AcceptConnections(stop, on_connection);
      });
}

void Listener::AcceptConnections(const std::stop_token& stop,
                                 const std::function<void(int)>& on_connection) const {
  const std::stop_callback wake(stop, [this] {
    for (const File& socket : sockets_) shutdown(socket.descriptor(), SHUT_RDWR);
  });
  std::vector<pollfd> poll_entries;
  poll_entries.reserve(sockets_.size());
  for (const File& socket : sockets_) poll_entries.push_back({socket.descriptor(), POLLIN});

  while (!stop.stop_requested()) {
    poll(poll_entries.data(), poll_entries.size(), -1);
    for (const pollfd& socket : poll_entries) {
      if (socket.revents == 0) continue;
      const int connection = accept4(socket.fd, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK);
      if (connection < 0) {
        SleepUnlessStopped(std::chrono::milliseconds(10), stop);
      } else if (IsInDescriptorReserve(connection, 1)) {
        close(connection);
      } else {
        SetSocketOption(connection, IPPROTO_TCP, TCP_NODELAY, 1);
        on_connection(connection);
      }
    }
  }
}

bool IsNearDescriptorLimit() {
  const File probe(eventfd(0, EFD_CLOEXEC), "a descriptor");
  return probe.descriptor() < 0 || IsInDescriptorReserve(probe.descriptor(), 2);
}

}  // namespace faro::rpc
