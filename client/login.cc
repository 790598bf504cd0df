#include "client/login.h"

#include <absl/strings/ascii.h>
#include <absl/strings/strip.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>

#include "client/console.h"
#include "common/base/directory.h"
#include "common/base/error.h"
#include "common/base/ids.h"
#include "common/base/machine.h"
#include "common/base/text.h"
#include "common/rpc/address.h"
#include "common/rpc/page_session.h"

namespace faro::client {
namespace {

constexpr std::chrono::milliseconds kSessionLifetime = std::chrono::hours(24);

// Returns SCHEME://HOST[:PORT], which needs no escaping in HTML.
std::string ParseOrigin(const std::string& page_url, bool allow_plaintext) {
  absl::string_view rest = page_url;
  const bool has_tls = absl::ConsumePrefix(&rest, "https://");
  const bool has_scheme = has_tls || absl::ConsumePrefix(&rest, "http://");
  const std::string address(absl::StripSuffix(rest, "/"));
  const auto is_address_character = [](char c) {
    return absl::ascii_isalnum(c) || std::string_view(".-_:[]").contains(c);
  };
  if (!has_scheme || address.empty() || !std::ranges::all_of(address, is_address_character)) {
    throw Error(ErrorKind::kUsage, "URL must be http://HOST:PORT or https://HOST:PORT, not {}",
                QuoteText(page_url));
  }
  if (!has_tls && !allow_plaintext && !rpc::IsLoopback(address)) {
    throw Error(
        ErrorKind::kUsage,
        "{} is beyond loopback, so the session key would be sent unencrypted; use https://, "
        "or pass --insecure",
        page_url);
  }
  return fmt::format("{}://{}", has_tls ? "https" : "http", address);
}

// Every user of the host can read a browser's command line, so the browser gets only the path of
// this file, which has mode 0600.
fs::path WriteRedirectFile(const std::string& session_url) {
  const fs::path directory = fs::absolute(
      GetEnvironmentVariable("XDG_STATE_HOME", GetEnvironmentVariable("HOME") + "/.local/state"));
  MakeDirectories(directory);
  const ScopedPath temp_file(directory / ("faro-login-" + GenerateRandomHex(8)));
  File::Create(temp_file.path(), 0600)
      .Write(fmt::format("<!doctype html>\n<meta http-equiv=\"refresh\" content=\"0; url={}\">\n",
                         session_url));
  fs::path path = directory / "faro-login.html";
  RenamePath(temp_file.path(), path);
  return path;
}

}  // namespace

void LoginCommand(const rpc::CredentialFiles& files, const std::string& page_url, bool print_url) {
  const std::string origin = ParseOrigin(page_url, files.insecure);
  const std::string session_url = fmt::format(
      "{}{}{}/", origin, rpc::kSessionPathPrefix,
      rpc::MakeSessionKey(files.Load().token, GetUnixMilliseconds() + kSessionLifetime.count()));
  if (print_url) return WriteStdout(session_url + "\n");
  const fs::path redirect_file = WriteRedirectFile(session_url);
  execlp("xdg-open", "xdg-open", redirect_file.c_str(), nullptr);
  throw Error(ErrorKind::kHost, "{}; pass --print, and paste the URL into a browser",
              MakeSystemError("run", "xdg-open").what());
}

}  // namespace faro::client
