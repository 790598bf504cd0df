#include "coordinator/web/http_server.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <arpa/inet.h>
#include <microhttpd.h>
#include <netdb.h>

#include <array>

#include "common/base/error.h"
#include "common/base/machine.h"
#include "common/rpc/address.h"
#include "common/rpc/certificates.h"
#include "common/rpc/page_session.h"

namespace faro::coordinator {
namespace {

constexpr unsigned kMaxConnections = 64;
constexpr unsigned kIdleSeconds = 10;

constexpr std::array<std::pair<const char*, const char*>, 5> kHeaders = {{
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "no-referrer"},
    {"Cache-Control", "no-store"},
    {"Allow", "GET, HEAD"},
}};

// Returns the HOST of HOST[:PORT], in lower case and without an IPv6 address's brackets.
std::string ParseHost(std::string_view address) {
  return absl::AsciiStrToLower(std::string(address.starts_with('[')
                                               ? address.substr(1, address.find(']') - 1)
                                               : address.substr(0, address.find(':'))));
}

bool IsIpAddress(const std::string& host) {
  in6_addr ignored{};
  return inet_pton(AF_INET, host.c_str(), &ignored) == 1 ||
         inet_pton(AF_INET6, host.c_str(), &ignored) == 1;
}

std::string_view GetHeader(MHD_Connection* connection, const char* name) {
  const char* const value = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
  return value == nullptr ? "" : value;
}

HttpRequest ParseRequest(MHD_Connection* connection, std::string_view path) {
  HttpRequest request{std::string(path)};
  const auto add_query_parameter = [](void* context, MHD_ValueKind /*kind*/, const char* name,
                                      const char* value) {
    static_cast<HttpRequest*>(context)->query[name] = value == nullptr ? "" : value;
    return MHD_YES;
  };
  MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, add_query_parameter, &request);
  return request;
}

MHD_Result SendReply(MHD_Connection* connection, HttpReply reply) {
  MHD_Response* const response =
      MHD_create_response_from_buffer(reply.body.size(), reply.body.data(), MHD_RESPMEM_MUST_COPY);
  if (response == nullptr) return MHD_NO;
  const absl::Cleanup release = [&] { MHD_destroy_response(response); };
  MHD_add_response_header(response, "Content-Type",
                          (reply.content_type + "; charset=utf-8").c_str());
  for (const auto& [name, value] : kHeaders) MHD_add_response_header(response, name, value);
  if (reply.status == MHD_HTTP_UNAUTHORIZED)
    MHD_add_response_header(response, "WWW-Authenticate", R"(Basic realm="Faro")");
  return MHD_queue_response(connection, reply.status, response);
}

unsigned ToHttpStatus(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::kNotFound:
      return MHD_HTTP_NOT_FOUND;
    case ErrorKind::kBadInput:
      return MHD_HTTP_BAD_REQUEST;
    case ErrorKind::kUnavailable:
      return MHD_HTTP_SERVICE_UNAVAILABLE;
    default:
      return MHD_HTTP_INTERNAL_SERVER_ERROR;
  }
}

HttpReply MakeErrorReply(unsigned status, const std::string& message) {
  return {.body = message + "\n", .status = status};
}

}  // namespace

struct HttpCallback {
  static HttpReply HandleRequest(const HttpServer& server, MHD_Connection* connection,
                                 std::string_view path, std::string_view method) {
    if (!server.IsAllowedHost(GetHeader(connection, "Host"))) {
      return MakeErrorReply(
          MHD_HTTP_FORBIDDEN,
          "The Host header does not name this server. Use its address, or the name in --http.");
    }
    if (path.starts_with(rpc::kSessionPathPrefix)) {
      path.remove_prefix(rpc::kSessionPathPrefix.size());
      const size_t slash = path.find('/');
      if (slash == std::string_view::npos ||
          !rpc::IsValidSessionKey(path.substr(0, slash), server.credentials_.token,
                                  GetUnixMilliseconds())) {
        return MakeErrorReply(
            MHD_HTTP_FORBIDDEN,
            "The session has expired, or is not from this cluster's token. Run `faro "
            "login URL` again.");
      }
      path.remove_prefix(slash);
    } else if (const bool is_public = server.is_loopback_ && path == "/metrics";
               !is_public && !server.HasToken(GetHeader(connection, "Authorization"))) {
      return MakeErrorReply(
          MHD_HTTP_UNAUTHORIZED,
          "Run `faro login URL`, or give the cluster's token as a bearer token or as "
          "the password of any user.");
    }
    if (method != "GET" && method != "HEAD")
      return MakeErrorReply(MHD_HTTP_METHOD_NOT_ALLOWED, "This server is read-only.");
    try {
      return server.handler_(ParseRequest(connection, path));
    } catch (const std::exception& error) {
      return MakeErrorReply(ToHttpStatus(GetErrorKind(error)), error.what());
    }
  }

  // libmicrohttpd closes the connection after a response that is queued before the request body
  // arrives.
  static MHD_Result OnRequest(void* server, MHD_Connection* connection, const char* path,
                              const char* method, const char* /*version*/, const char* /*body*/,
                              size_t* /*body_size*/, void** /*state*/) {
    return SendReply(connection, HandleRequest(*static_cast<const HttpServer*>(server), connection,
                                               path, method));
  }
};

HttpServer::HttpServer(const std::string& address, rpc::Credentials credentials, Handler handler)
    : credentials_(std::move(credentials)),
      handler_(std::move(handler)),
      host_(ParseHost(address)),
      is_loopback_(rpc::IsLoopback(address)) {
  rpc::CheckMayListen(address, credentials_);
  const bool has_tls = !is_loopback_ && credentials_.has_tls();
  const size_t colon = address.rfind(':');
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  if (addrinfo* addresses = nullptr;
      getaddrinfo(host_.c_str(), &address[colon + 1], &hints, &addresses) == 0) {
    const absl::Cleanup release = [&] { freeaddrinfo(addresses); };
    // Without TLS, MHD_OPTION_END terminates the option list before the key and certificate.
    daemon_ = MHD_start_daemon(
        MHD_USE_AUTO_INTERNAL_THREAD | (addresses->ai_family == AF_INET6 ? MHD_USE_DUAL_STACK : 0) |
            (has_tls ? MHD_USE_TLS : 0),
        0, nullptr, nullptr, HttpCallback::OnRequest, this, MHD_OPTION_SOCK_ADDR,
        addresses->ai_addr, MHD_OPTION_CONNECTION_LIMIT, kMaxConnections,
        MHD_OPTION_CONNECTION_TIMEOUT, kIdleSeconds,
        has_tls ? MHD_OPTION_HTTPS_MEM_KEY : MHD_OPTION_END, credentials_.key.c_str(),
        MHD_OPTION_HTTPS_MEM_CERT, credentials_.certificate.c_str(), MHD_OPTION_END);
  }
  if (daemon_ == nullptr) {
    throw Error(ErrorKind::kHost,
                "cannot serve the status page on {}: it is in use, or not an address of this host",
                address);
  }
  url_ = fmt::format("{}://{}:{}/", has_tls ? "https" : "http", address.substr(0, colon),
                     MHD_get_daemon_info(daemon_, MHD_DAEMON_INFO_BIND_PORT)->port);
}

HttpServer::~HttpServer() { MHD_stop_daemon(daemon_); }

bool HttpServer::IsAllowedHost(std::string_view host_header) const {
  // Host names are not resolved, because a name's owner controls its DNS records.
  const std::string host = ParseHost(host_header);
  if (host == "localhost" || host == host_) return true;
  if (is_loopback_) return IsIpAddress(host) && rpc::IsLoopback(host + ":0");
  return IsIpAddress(host) || absl::EqualsIgnoreCase(host, GetHostName()) ||
         rpc::CertificateMatchesHost(credentials_, host);
}

bool HttpServer::HasToken(std::string_view authorization) const {
  const size_t space = authorization.find(' ');
  const std::string scheme = absl::AsciiStrToLower(std::string(authorization.substr(0, space)));
  const std::string presented_credentials(authorization.substr(space + 1));
  if (scheme == "bearer") return credentials_.MatchesToken(presented_credentials);
  std::string login;
  return scheme == "basic" && absl::Base64Unescape(presented_credentials, &login) &&
         credentials_.MatchesToken(login.substr(login.find(':') + 1));
}

}  // namespace faro::coordinator
