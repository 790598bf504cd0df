#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "common/rpc/credentials.h"

struct MHD_Daemon;

namespace faro::coordinator {

struct HttpRequest {
  std::string path;
  std::map<std::string, std::string> query;
};

struct HttpReply {
  std::string body;
  std::string content_type = "text/plain";
  unsigned status = 200;
};

// Serves GET and HEAD, one request at a time. A request requires the token, or a session key in its
// path, except for /metrics on loopback. On other addresses the server uses TLS. The Host header
// must name this server, to prevent DNS rebinding from another site's page.
class HttpServer {
 public:
  // An Error that the handler throws is converted to an HTTP error reply.
  using Handler = std::function<HttpReply(const HttpRequest&)>;

  HttpServer(const std::string& address, rpc::Credentials credentials, Handler handler);
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  ~HttpServer();

  const std::string& url() const { return url_; }

 private:
  friend struct HttpCallback;

  bool IsAllowedHost(std::string_view host_header) const;
  bool HasToken(std::string_view authorization) const;

  const rpc::Credentials credentials_;
  const Handler handler_;
  const std::string host_;
  const bool is_loopback_;
  std::string url_;
  MHD_Daemon* daemon_ = nullptr;
};

}  // namespace faro::coordinator
