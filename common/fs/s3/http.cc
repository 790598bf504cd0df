#include "common/fs/s3/http.h"

#include <absl/strings/ascii.h>
#include <curl/curl.h>

#include <memory>
#include <mutex>

#include "common/base/wait.h"
#include "common/fs/s3/settings.h"

namespace faro::s3 {
namespace {

using Handle = std::unique_ptr<CURL, void (*)(CURL*)>;

// Each handle keeps its connections open.
class HandlePool {
 public:
  Handle Acquire() {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) return {curl_easy_init(), curl_easy_cleanup};
    Handle handle = std::move(idle_.back());
    idle_.pop_back();
    return handle;
  }

  void Release(Handle handle) {
    curl_easy_reset(handle.get());
    const std::lock_guard lock(mutex_);
    if (idle_.size() < kMaxIdleHandles) idle_.push_back(std::move(handle));
  }

 private:
  static constexpr size_t kMaxIdleHandles = 128;

  std::mutex mutex_;
  std::vector<Handle> idle_;
};

// Never destroyed, since OpenSSL may already have been cleaned up at exit.
HandlePool& handles = *new HandlePool;

// The state that curl's callbacks share.
struct Transfer {
  using Clock = std::chrono::steady_clock;

  const HttpRequest& request;
  const std::stop_token& stop;
  Response response;
  curl_off_t transferred_bytes = 0;
  Clock::time_point last_progress_time = Clock::now();
};

size_t AppendResponseBody(char* data, size_t /*one*/, size_t size, void* state) {
  auto& [request, stop, response, transferred_bytes, last_progress_time] =
      *static_cast<Transfer*>(state);
  response.is_too_long = response.body.size() + size > request.max_response_size;
  if (response.is_too_long) return 0;
  // Unused capacity costs nothing, whereas growing the string would copy it.
  if (response.body.size() >= size) response.body.reserve(request.max_response_size);
  response.body.append(data, size);
  return size;
}

// Any byte resets the idle timeout, since S3 sends occasional white space while it completes an
// upload.
int ShouldAbortTransfer(void* state, curl_off_t /*to_receive*/, curl_off_t received,
                        curl_off_t /*to_send*/, curl_off_t sent) {
  auto& transfer = *static_cast<Transfer*>(state);
  const auto now = Transfer::Clock::now();
  if (std::exchange(transfer.transferred_bytes, received + sent) != received + sent)
    transfer.last_progress_time = now;
  const bool is_idle = now - transfer.last_progress_time > transfer.request.idle_timeout;
  return is_idle || transfer.stop.stop_requested() ? 1 : 0;
}

void ConfigureHandle(CURL* curl, Transfer& transfer, curl_slist* headers) {
  const HttpRequest& request = transfer.request;
  const auto set_option = [curl](CURLoption option, auto value) {
    curl_easy_setopt(curl, option, value);
  };
  set_option(CURLOPT_URL, request.address.c_str());
  set_option(CURLOPT_PROTOCOLS_STR, "http,https");
  set_option(CURLOPT_PATH_AS_IS, 1L);
  set_option(CURLOPT_CUSTOMREQUEST, request.method.c_str());
  if (request.method == "HEAD") set_option(CURLOPT_NOBODY, 1L);
  if (request.method == "PUT" || request.method == "POST") {
    set_option(CURLOPT_POSTFIELDS, request.body.empty() ? "" : request.body.data());
    set_option(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
  }
  set_option(CURLOPT_HTTPHEADER, headers);
  if (request.accepts_gzip) {
    // A header set with this option is not signed. Google's servers modify it before they verify
    // the signature.
    set_option(CURLOPT_ACCEPT_ENCODING, "gzip");
    set_option(CURLOPT_HTTP_CONTENT_DECODING, 0L);
  }
  if (request.bypasses_proxy) set_option(CURLOPT_NOPROXY, "*");
  if (const std::string& bundle = GetSettings().ca_bundle; !bundle.empty())
    set_option(CURLOPT_CAINFO, bundle.c_str());
  set_option(CURLOPT_NOSIGNAL, 1L);
  set_option(CURLOPT_CONNECTTIMEOUT, 10L);
  set_option(CURLOPT_BUFFERSIZE, 256L << 10);
  set_option(CURLOPT_WRITEFUNCTION, AppendResponseBody);
  set_option(CURLOPT_WRITEDATA, &transfer);
  set_option(CURLOPT_NOPROGRESS, 0L);
  set_option(CURLOPT_XFERINFOFUNCTION, ShouldAbortTransfer);
  set_option(CURLOPT_XFERINFODATA, &transfer);
}

[[noreturn]] void ThrowCurlError(CURLcode code, const HttpRequest& request) {
  switch (code) {
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
    case CURLE_URL_MALFORMAT:
    case CURLE_UNSUPPORTED_PROTOCOL:
      throw Error(ErrorKind::kHost, "{} (see AWS_ENDPOINT_URL and AWS_CA_BUNDLE)",
                  curl_easy_strerror(code));
    case CURLE_ABORTED_BY_CALLBACK:
      throw Error(ErrorKind::kUnavailable, "the connection timed out after {} s without data",
                  request.idle_timeout.count());
    default:
      throw Error(ErrorKind::kUnavailable, "{}", curl_easy_strerror(code));
  }
}

}  // namespace

std::string Response::GetHeader(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

Response SendHttpRequest(const HttpRequest& request, const std::stop_token& stop) {
  ThrowIfStopped(stop);
  curl_slist* headers = nullptr;
  for (const std::string& line : request.headers)
    headers = curl_slist_append(headers, line.c_str());
  const std::unique_ptr<curl_slist, void (*)(curl_slist*)> owner(headers, curl_slist_free_all);

  Transfer transfer{request, stop};
  Response& response = transfer.response;
  Handle curl = handles.Acquire();
  ConfigureHandle(curl.get(), transfer, headers);
  const CURLcode code = curl_easy_perform(curl.get());
  if (code != CURLE_OK && !response.is_too_long) {
    ThrowIfStopped(stop);
    ThrowCurlError(code, request);
  }
  curl_easy_getinfo(curl.get(), CURLINFO_RESPONSE_CODE, &response.status);
  for (curl_header* header = nullptr;
       (header = curl_easy_nextheader(curl.get(), CURLH_HEADER, -1, header)) != nullptr;) {
    response.headers[absl::AsciiStrToLower(header->name)] = header->value;
  }
  handles.Release(std::move(curl));
  return std::move(response);
}

std::string PercentEncode(std::string_view text, std::string_view unescaped) {
  std::string encoded;
  for (const char c : text) {
    const bool is_unescaped = absl::ascii_isalnum(c) ||
                              std::string_view("-_.~").find(c) != std::string_view::npos ||
                              unescaped.find(c) != std::string_view::npos;
    encoded += is_unescaped ? std::string(1, c) : fmt::format("%{:02X}", static_cast<uint8_t>(c));
  }
  return encoded;
}

std::string ParseHost(const std::string& address) {
  const std::unique_ptr<CURLU, void (*)(CURLU*)> parsed(curl_url(), curl_url_cleanup);
  char* host = nullptr;
  if (curl_url_set(parsed.get(), CURLUPART_URL, address.c_str(), 0) != CURLUE_OK ||
      curl_url_get(parsed.get(), CURLUPART_HOST, &host, 0) != CURLUE_OK) {
    return "";
  }
  const std::unique_ptr<char, void (*)(void*)> owner(host, curl_free);
  return host;
}

}  // namespace faro::s3
