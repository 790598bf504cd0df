#pragma once

// A session key grants read access to the status page until it expires. It is an HMAC of its expiry
// time under the cluster's token, so the coordinator stores nothing and the key reveals no token.

#include <cstdint>
#include <string>
#include <string_view>

namespace faro::rpc {

// The status page is also served below PREFIX + KEY + "/". Unlike a cookie, a path is never sent
// to another port of the same host.
inline constexpr std::string_view kSessionPathPrefix = "/session/";

std::string MakeSessionKey(std::string_view token, int64_t expiry_unix_ms);

bool IsValidSessionKey(std::string_view key, std::string_view token, int64_t now_unix_ms);

}  // namespace faro::rpc
