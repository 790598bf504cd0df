#include "common/rpc/address.h"

#include <netdb.h>

#include "common/base/error.h"

namespace faro::rpc {

bool IsLoopback(const std::string& address) {
  if (address.starts_with("unix-abstract:")) return true;
  std::string host = address.substr(0, address.rfind(':'));
  if (host.starts_with('[')) host = host.substr(1, host.size() - 2);

  addrinfo* addresses = nullptr;
  if (getaddrinfo(host.c_str(), nullptr, nullptr, &addresses) != 0) return false;
  bool all_loopback = true;
  for (const addrinfo* entry = addresses; entry != nullptr; entry = entry->ai_next) {
    const auto* const v4 = reinterpret_cast<const sockaddr_in*>(entry->ai_addr);
    const auto* const v6 = reinterpret_cast<const sockaddr_in6*>(entry->ai_addr);
    all_loopback &= entry->ai_family == AF_INET ? ntohl(v4->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET
                                                : IN6_IS_ADDR_LOOPBACK(&v6->sin6_addr);
  }
  freeaddrinfo(addresses);
  return all_loopback;
}

void CheckMayListen(const std::string& address, const Credentials& credentials) {
  if (credentials.has_tls() || credentials.insecure || IsLoopback(address)) return;
  throw Error(
      ErrorKind::kUsage,
      "{} is not a loopback address, so it needs TLS: run `faro credentials`, or pass --insecure",
      address);
}

void CheckMayConnect(const std::string& address, const Credentials& credentials) {
  if (credentials.has_tls() || credentials.insecure || IsLoopback(address)) return;
  throw Error(ErrorKind::kDenied,
              "{} is not a loopback address, so the token is sent only over TLS: copy the "
              "cluster's ca.pem beside the token file, or pass --insecure to send it unencrypted",
              address);
}

}  // namespace faro::rpc
