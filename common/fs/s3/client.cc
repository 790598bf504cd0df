#include "common/fs/s3/client.h"

#include <absl/strings/numbers.h>

#include <pugixml.hpp>
#include <sstream>

#include "common/base/bytes.h"
#include "common/base/text.h"

namespace faro::s3 {
namespace {

constexpr const char* kJobHeader = "x-amz-meta-faro-job";

constexpr Operation kListObjects{"ListObjectsV2", "GET", "s3:ListBucket"};
constexpr Operation kGetObject{"GetObject", "GET", "s3:GetObject"};
constexpr Operation kHeadObject{"HeadObject", "HEAD",
                                "s3:GetObject, and s3:ListBucket to detect a missing key"};
constexpr Operation kPutObject{"PutObject", "PUT", "s3:PutObject"};
constexpr Operation kDeleteObject{"DeleteObject", "DELETE", "s3:DeleteObject"};
constexpr Operation kCreateUpload{"CreateMultipartUpload", "POST", "s3:PutObject"};
constexpr Operation kUploadPart{"UploadPart", "PUT", "s3:PutObject"};
constexpr Operation kCopyPart{"UploadPartCopy", "PUT", "s3:GetObject and s3:PutObject", true};
constexpr Operation kCompleteUpload{"CompleteMultipartUpload", "POST", "s3:PutObject", true};
constexpr Operation kAbortUpload{"AbortMultipartUpload", "DELETE", "s3:AbortMultipartUpload"};
constexpr Operation kListUploads{"ListMultipartUploads", "GET", "s3:ListBucketMultipartUploads"};

// Up to this size, one GET and one PUT copy an object faster than a multipart upload does.
constexpr uint64_t kMaxBufferedCopySize = 8 * kMiB;
constexpr uint64_t kCopyPartSize = kGiB;

constexpr const char* kListingRoot = "ListBucketResult";

// The XML body of a response. The root is empty unless the XML is complete and its root element is
// named `root`.
class XmlDocument {
 public:
  XmlDocument(const Response& response, const char* root) {
    if (document_.load_buffer(response.body.data(), response.body.size())) {
      root_ = document_.child(root);
    }
  }
  const pugi::xml_node* operator->() const { return &root_; }

 private:
  pugi::xml_document document_;
  pugi::xml_node root_;
};

// S3 can send status 200 and then fail, so that the body is empty, truncated or an error.
auto MakeRootValidator(const char* root) {
  return [root](const Response& response) { return !XmlDocument(response, root)->empty(); };
}

std::string ParseUploadId(const Response& response) {
  return XmlDocument(response, "InitiateMultipartUploadResult")->child_value("UploadId");
}

bool HasEtag(const Response& response) { return !response.GetHeader("etag").empty(); }

std::string FormatPrecondition(const std::string& replaced_etag) {
  return replaced_etag.empty() ? "If-None-Match: *" : "If-Match: " + replaced_etag;
}

std::vector<std::string> AddJobHeader(const std::string& job,
                                      std::vector<std::string> headers = {}) {
  if (!job.empty()) headers.push_back(fmt::format("{}: {}", kJobHeader, job));
  return headers;
}

Request MakeListRequest(const std::string& prefix) {
  const auto [bucket, key] = SplitUrl(prefix);
  return {.operation = kListObjects,
          .url = "s3://" + bucket,
          .query = {{"list-type", "2"}, {"prefix", key}},
          .is_complete = MakeRootValidator(kListingRoot)};
}

Object ParseObjectEntry(const Request& listing, const pugi::xml_node& entry) {
  return {listing.url + "/" + entry.child_value("Key"), entry.child("Size").text().as_ullong(),
          entry.child_value("ETag")};
}

}  // namespace

void Client::List(const std::string& prefix,
                  const std::function<void(const Object&)>& visit) const {
  for (Request request = MakeListRequest(prefix);;) {
    const XmlDocument page(SendRequest(request, stop_), kListingRoot);
    for (const pugi::xml_node entry : page->children("Contents"))
      visit(ParseObjectEntry(request, entry));
    if (!page->child("IsTruncated").text().as_bool()) return;
    const std::string token = page->child_value("NextContinuationToken");
    if (token.empty() || std::exchange(request.query["continuation-token"], token) == token) {
      throw Error(ErrorKind::kHost,
                  "{}: the server's listing is truncated, but gives no new continuation token",
                  prefix);
    }
  }
}

std::optional<Object> Client::Find(const std::string& url) const {
  Request request = MakeListRequest(url);
  request.query["max-keys"] = "1";  // A key sorts before all keys that have it as a prefix.
  try {
    const XmlDocument page(SendRequest(request, stop_), kListingRoot);
    const Object first = ParseObjectEntry(request, page->child("Contents"));
    return first.url == url ? std::optional(first) : std::nullopt;
  } catch (const ForbiddenError&) {
    const std::optional<ObjectVersion> found = Head(url);
    if (!found) return std::nullopt;
    if (!found->size) throw;
    return Object{url, *found->size, found->etag};
  }
}

std::string Client::Read(const std::string& url, const std::string& etag, uint64_t offset,
                         uint32_t length) const {
  const std::string range = fmt::format("Range: bytes={}-{}", offset, offset + length - 1);
  Response response = SendRequest({.operation = kGetObject,
                                   .url = url,
                                   .headers = {range, "If-Match: " + etag},
                                   .object_bytes = length,
                                   .allowed_statuses = {404, 412, 416}},
                                  stop_);
  if (response.status >= 400) {
    throw Error(ErrorKind::kBadInput, "{}: the object {} after the job was submitted", url,
                response.status == 404 ? "disappeared" : "changed");
  }
  if ((response.status != 206 && offset != 0) || response.is_too_long ||
      response.body.size() != length) {
    throw Error(ErrorKind::kHost,
                "{}: the server ignored the Range header for {} bytes at offset {}", url, length,
                offset);
  }
  return std::move(response.body);
}

std::optional<ObjectVersion> Client::Head(const std::string& url) const {
  const Response response = SendRequest(
      {.operation = kHeadObject, .url = url, .allowed_statuses = {404}, .is_complete = HasEtag},
      stop_);
  if (response.status == 404) return std::nullopt;
  ObjectVersion version{response.GetHeader("etag"), response.GetHeader(kJobHeader)};
  if (uint64_t size = 0; absl::SimpleAtoi(response.GetHeader("content-length"), &size))
    version.size = size;
  return version;
}

bool Client::IsWrittenBy(const std::string& url, const std::string& job) const {
  const std::optional<ObjectVersion> found = Head(url);
  return found && found->writer == job;
}

bool Client::Create(const std::string& url, std::string_view bytes, const std::string& job) const {
  return Put(url, bytes, job, "");
}

bool Client::Put(const std::string& url, std::string_view bytes, const std::string& job,
                 const std::string& replaced_etag) const {
  const Request request{.operation = kPutObject,
                        .url = url,
                        .headers = AddJobHeader(job, {FormatPrecondition(replaced_etag)}),
                        .body = bytes,
                        .allowed_statuses = {412},
                        .is_complete = HasEtag};
  // After a lost response, the conflicting object is the one that this job wrote.
  return SendRequest(request, stop_).status != 412 || IsWrittenBy(url, job);
}

bool Client::Copy(const std::string& source, const ObjectVersion& version, const std::string& url,
                  const std::string& replaced_etag) const {
  if (!version.size) throw Error(ErrorKind::kHost, "{}: the server sent no Content-Length", source);
  if (*version.size <= kMaxBufferedCopySize) {
    const std::string bytes =
        *version.size == 0 ? "" : Read(source, version.etag, 0, *version.size);
    return Put(url, bytes, version.writer, replaced_etag);
  }
  if (replaced_etag.empty() && IsWrittenBy(url, version.writer)) return true;
  const std::string upload = BeginUpload(url, version.writer);
  try {
    const std::vector<std::string> etags = CopyParts(source, version, url, upload);
    if (CompleteUpload(url, upload, etags, version.writer, replaced_etag)) return true;
  } catch (const Error&) {
    AbortUpload(url, upload);
    throw;
  }
  AbortUpload(url, upload);
  return false;
}

std::vector<std::string> Client::CopyParts(const std::string& source, const ObjectVersion& version,
                                           const std::string& url,
                                           const std::string& upload) const {
  const auto get_etag = [](const Response& response) -> std::string {
    return XmlDocument(response, "CopyPartResult")->child_value("ETag");
  };
  const uint64_t size = version.size.value_or(0);
  const auto [bucket, key] = SplitUrl(source);
  std::vector<std::string> etags;
  for (uint64_t offset = 0; offset < size; offset += kCopyPartSize) {
    const Request request{
        .operation = kCopyPart,
        .url = url,
        .query = {{"partNumber", std::to_string(etags.size() + 1)}, {"uploadId", upload}},
        .headers = {fmt::format("x-amz-copy-source: /{}/{}", bucket, PercentEncode(key, "/")),
                    "x-amz-copy-source-if-match: " + version.etag,
                    fmt::format("x-amz-copy-source-range: bytes={}-{}", offset,
                                std::min(offset + kCopyPartSize, size) - 1)},
        .is_complete = [&](const Response& response) { return !get_etag(response).empty(); }};
    etags.push_back(get_etag(SendRequest(request, stop_)));
  }
  return etags;
}

bool Client::Delete(const std::string& url, const std::string& etag) const {
  const Request request{.operation = kDeleteObject,
                        .url = url,
                        .headers = {"If-Match: " + etag},
                        .allowed_statuses = {404, 412, 501}};
  const long status = SendRequest(request, stop_).status;
  // A server that returns 501 supports preconditions only on writes.
  if (status == 501)
    SendRequest({.operation = kDeleteObject, .url = url, .allowed_statuses = {404}}, stop_);
  return status != 412;
}

std::string Client::BeginUpload(const std::string& url, const std::string& job) const {
  const auto has_id = [](const Response& response) { return !ParseUploadId(response).empty(); };
  const Request request{.operation = kCreateUpload,
                        .url = url,
                        .query = {{"uploads", ""}},
                        .headers = AddJobHeader(job),
                        .is_complete = has_id};
  return ParseUploadId(SendRequest(request, stop_));
}

std::string Client::UploadPart(const std::string& url, const std::string& upload,
                               size_t part_number, std::string_view bytes) const {
  if (part_number > kMaxParts) {
    throw Error(ErrorKind::kBadInput,
                "{} would be larger than {}, the maximum size of an output object; divide the "
                "result with --parts, or with --reducers if the job has no such option",
                url, FormatSize(kMaxParts * kPartSize));
  }
  const Request request{
      .operation = kUploadPart,
      .url = url,
      .query = {{"partNumber", std::to_string(part_number)}, {"uploadId", upload}},
      .body = bytes,
      .is_complete = HasEtag};
  return SendRequest(request, stop_).GetHeader("etag");
}

bool Client::CompleteUpload(const std::string& url, const std::string& upload,
                            std::span<const std::string> etags, const std::string& job,
                            const std::string& replaced_etag) const {
  pugi::xml_document document;
  pugi::xml_node parts = document.append_child("CompleteMultipartUpload");
  for (size_t i = 0; i < etags.size(); ++i) {
    pugi::xml_node part = parts.append_child("Part");
    part.append_child("PartNumber").text() = i + 1;
    part.append_child("ETag").text() = etags[i].c_str();
  }
  std::ostringstream body;
  document.save(body, "", pugi::format_raw);
  const Request request{.operation = kCompleteUpload,
                        .url = url,
                        .query = {{"uploadId", upload}},
                        .headers = {FormatPrecondition(replaced_etag)},
                        .body = body.view(),
                        .allowed_statuses = {404, 409, 412},
                        .is_complete = MakeRootValidator("CompleteMultipartUploadResult")};

  // Only the object itself shows the outcome. For an upload that is already complete, as after a
  // lost response, servers variously report an unknown upload, fail the precondition, or return 200
  // without effect.
  long status = 0;
  try {
    status = SendRequest(request, stop_).status;
  } catch (const Error&) {
    if (IsWrittenBy(url, job)) return true;
    throw;
  }
  if (IsWrittenBy(url, job)) return true;
  if (status == 409 || status == 412) return false;
  throw Error(ErrorKind::kHost,
              "{}: another client aborted the upload, or has since replaced or deleted the object",
              url);
}

void Client::AbortUpload(const std::string& url, const std::string& upload) const {
  SendRequest({.operation = kAbortUpload,
               .url = url,
               .query = {{"uploadId", upload}},
               .allowed_statuses = {404}},
              stop_);
}

std::vector<std::string> Client::ListUploads(const std::string& url) const {
  const auto [bucket, key] = SplitUrl(url);
  constexpr const char* kRoot = "ListMultipartUploadsResult";
  // One page is enough: this key's uploads come first, and are few.
  const Request request{.operation = kListUploads,
                        .url = "s3://" + bucket,
                        .query = {{"uploads", ""}, {"prefix", key}},
                        .is_complete = MakeRootValidator(kRoot)};
  const XmlDocument page(SendRequest(request, stop_), kRoot);
  std::vector<std::string> uploads;
  for (const pugi::xml_node entry : page->children("Upload")) {
    if (entry.child_value("Key") == key) uploads.emplace_back(entry.child_value("UploadId"));
  }
  return uploads;
}

}  // namespace faro::s3
