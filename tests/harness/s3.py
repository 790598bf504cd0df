"""A small S3 on loopback, with one thread per connection, whose replies a test can replace.

It has the one bucket `data`, and checks neither signatures nor the minimum part size."""

import contextlib
import hashlib
import re
import threading
import uuid
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit
from xml.etree import ElementTree
from xml.sax.saxutils import escape

BUCKET = "data"
PREAMBLE = b'<?xml version="1.0" encoding="UTF-8"?>\n'


@dataclass
class Request:
    method: str
    bucket: str
    key: str
    query: dict
    headers: dict  # With names in lower case.
    body: bytes
    port: int  # The client's, and so one for each connection.

    @property
    def signer(self):
        """The key and the region that it is signed with, if it is."""
        found = re.search(r"Credential=([^/]*)/\d+/([^/]*)/", self.headers.get("authorization", ""))
        return found and found.groups()

    @property
    def operation(self):
        """The name of the Store method that handles this request."""
        if "x-amz-copy-source" in self.headers:
            return "copy_part"
        if "uploadId" in self.query:
            return {"PUT": "upload_part", "POST": "complete", "DELETE": "abort"}[self.method]
        if "uploads" in self.query:
            return {"POST": "initiate", "GET": "list_uploads"}[self.method]
        return self.method.lower() if self.key else "list_objects"

    @property
    def metadata(self):
        return {k: v for k, v in self.headers.items() if k.startswith("x-amz-meta-")}


@dataclass
class Reply:
    status: int = 200
    body: bytes = b""
    headers: dict = field(default_factory=dict)
    before_byte: object = None  # If set, called with each byte's index before it is sent.


@dataclass
class Object:
    body: bytes
    etag: str
    metadata: dict = field(default_factory=dict)


@dataclass
class Upload:
    key: str
    metadata: dict = field(default_factory=dict)
    parts: dict = field(default_factory=dict)  # Bodies, by number.


def format_elements(**values):
    return "".join(f"<{name}>{escape(str(value))}</{name}>" for name, value in values.items())


def make_xml_reply(root, content, status=200):
    return Reply(status, PREAMBLE + f"<{root}>{content}</{root}>".encode())


def make_error_reply(status, code):
    return make_xml_reply("Error", format_elements(Code=code, Message=code), status)


def compute_etag(body):
    return f'"{hashlib.md5(body).hexdigest()}"'


class Store:
    """Implements S3 without faults. Each operation is atomic."""

    def __init__(self):
        self.lock = threading.Lock()
        self.objects = {}  # By key.
        self.uploads = {}  # The unfinished ones, by id.
        self.page_size = 1000

    def dispatch_request(self, request):
        with self.lock:
            if request.bucket != BUCKET:
                return make_error_reply(404, "NoSuchBucket")
            if "uploadId" in request.query:
                upload = self.uploads.get(request.query["uploadId"])
                if not upload or upload.key != request.key:
                    return make_error_reply(404, "NoSuchUpload")
            return self._check_conditions(request) or getattr(self, request.operation)(request)

    def _check_conditions(self, request):
        found = self.objects.get(request.key)
        if "if-match" in request.headers:
            if not found:
                return make_error_reply(404, "NoSuchKey")
            if found.etag != request.headers["if-match"]:
                return make_error_reply(412, "PreconditionFailed")
        if found and request.headers.get("if-none-match") == "*":
            return make_error_reply(412, "PreconditionFailed")
        return None

    def list_objects(self, request):
        prefix = request.query.get("prefix", "")
        after = bytes.fromhex(request.query.get("continuation-token", "")).decode()
        keys = sorted(key for key in self.objects if key.startswith(prefix) and key > after)
        page = keys[: int(request.query.get("max-keys", self.page_size))]
        if page == keys:
            content = format_elements(IsTruncated="false")
        else:
            content = format_elements(
                IsTruncated="true", NextContinuationToken=page[-1].encode().hex()
            )
        for key in page:
            found = self.objects[key]
            entry = format_elements(Key=key, Size=len(found.body), ETag=found.etag)
            content += f"<Contents>{entry}</Contents>"
        return make_xml_reply("ListBucketResult", content)

    def get(self, request):
        found = self.objects.get(request.key)
        if not found:
            return make_error_reply(404, "NoSuchKey")
        headers = {"ETag": found.etag} | found.metadata
        if "range" not in request.headers:
            return Reply(200, found.body, headers)
        first, last = map(int, request.headers["range"].removeprefix("bytes=").split("-"))
        body = found.body[first : last + 1]
        if not body:
            return make_error_reply(416, "InvalidRange")
        headers["Content-Range"] = f"bytes {first}-{first + len(body) - 1}/{len(found.body)}"
        return Reply(206, body, headers)

    head = get

    def put(self, request):
        self.objects[request.key] = Object(
            request.body, compute_etag(request.body), request.metadata
        )
        return Reply(headers={"ETag": compute_etag(request.body)})

    def delete(self, request):
        self.objects.pop(request.key, None)
        return Reply(204)

    def initiate(self, request):
        upload_id = uuid.uuid4().hex
        self.uploads[upload_id] = Upload(request.key, request.metadata)
        return make_xml_reply("InitiateMultipartUploadResult", format_elements(UploadId=upload_id))

    def upload_part(self, request):
        upload = self.uploads[request.query["uploadId"]]
        upload.parts[int(request.query["partNumber"])] = request.body
        return Reply(headers={"ETag": compute_etag(request.body)})

    def copy_part(self, request):
        key = unquote(request.headers["x-amz-copy-source"]).removeprefix(f"/{BUCKET}/")
        source = self.objects.get(key)
        if not source or source.etag != request.headers["x-amz-copy-source-if-match"]:
            return make_error_reply(412, "PreconditionFailed")
        first, last = map(int, re.findall(r"\d+", request.headers["x-amz-copy-source-range"]))
        request.body = source.body[first : last + 1]
        return make_xml_reply(
            "CopyPartResult", format_elements(**self.upload_part(request).headers)
        )

    def complete(self, request):
        upload = self.uploads[request.query["uploadId"]]
        bodies = []
        for part in ElementTree.fromstring(request.body):
            body = upload.parts.get(int(part.findtext("PartNumber", "0")))
            if body is None or compute_etag(body) != part.findtext("ETag"):
                return make_error_reply(400, "InvalidPart")
            bodies.append(body)
        digests = b"".join(hashlib.md5(body).digest() for body in bodies)
        etag = f'"{hashlib.md5(digests).hexdigest()}-{len(bodies)}"'
        self.objects[request.key] = Object(b"".join(bodies), etag, upload.metadata)
        del self.uploads[request.query["uploadId"]]
        return make_xml_reply(
            "CompleteMultipartUploadResult", format_elements(Key=request.key, ETag=etag)
        )

    def abort(self, request):
        del self.uploads[request.query["uploadId"]]
        return Reply(204)

    def list_uploads(self, request):
        content = "".join(
            f"<Upload>{format_elements(Key=upload.key, UploadId=upload_id)}</Upload>"
            for upload_id, upload in self.uploads.items()
            if upload.key.startswith(request.query.get("prefix", ""))
        )
        return make_xml_reply("ListMultipartUploadsResult", content)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def respond(self):
        url = urlsplit(self.path)
        bucket, _, key = unquote(url.path)[1:].partition("/")
        if self.headers["Host"].startswith(f"{BUCKET}."):
            bucket, key = BUCKET, unquote(url.path)[1:]
        query = dict(parse_qsl(url.query, keep_blank_values=True))
        headers = {name.lower(): value for name, value in self.headers.items()}
        length = int(headers.get("content-length", 0))
        body = self.rfile.read(length)
        reply = None
        if len(body) == length:
            port = self.client_address[1]
            request = Request(self.command, bucket, key, query, headers, body, port)
            reply = self.server.dispatch_request(request)
        if reply is None:
            self.close_connection = True
            return
        self.send_response(reply.status)
        for name, value in (reply.headers | {"Content-Length": len(reply.body)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        if reply.before_byte:
            for index, byte in enumerate(reply.body):
                reply.before_byte(index)
                self.wfile.write(bytes([byte]))
        elif self.command != "HEAD":
            self.wfile.write(reply.body)

    def handle(self):
        with contextlib.suppress(ConnectionError):  # A client may abort a request.
            super().handle()

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = respond

    def log_message(self, *arguments):
        pass


@dataclass
class Fault:
    operation: str
    key: str | None
    handler: object
    remaining_count: float  # The number of further requests that the fault applies to.


class MockS3(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.store = Store()
        self.faults = []
        self.rules = []  # Each is called with every request, and may return a Reply.
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.environment = {
            "AWS_ACCESS_KEY_ID": "testkey",
            "AWS_SECRET_ACCESS_KEY": "testsecret",
            "AWS_ENDPOINT_URL": self.address,
            "no_proxy": "*",
        }
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def inject(self, operation, handler, key=None, times=1):
        """Passes the next `times` matching requests to `handler(serve)`, on their own threads.

        `serve()` executes the request and returns the real Reply. If `handler` returns None, the
        connection is closed without a reply."""
        self.faults.append(Fault(operation, key, handler, times))
        return self.faults[-1]

    def record_requests(self):
        """Returns a list that gets the requests from now on."""
        requests = []
        self.rules.insert(0, requests.append)
        return requests

    def dispatch_request(self, request):
        for rule in self.rules:
            if reply := rule(request):
                return reply
        fault = self._take_fault(request)
        if fault:
            return fault.handler(lambda: self.store.dispatch_request(request))
        return self.store.dispatch_request(request)

    def _take_fault(self, request):
        with self.store.lock:
            for fault in self.faults:
                matches = fault.operation == request.operation and fault.key in (None, request.key)
                if matches and fault.remaining_count > 0:
                    fault.remaining_count -= 1
                    return fault
        return None

    def put(self, key, body):
        """Writes an object as another program would."""
        with self.store.lock:
            self.store.objects[key] = Object(body, compute_etag(body))

    def remove(self, prefix):
        with self.store.lock:
            for key in [key for key in self.store.objects if key.startswith(prefix)]:
                del self.store.objects[key]

    def get_objects(self, prefix=""):
        """The bodies, by what follows the prefix in their keys."""
        with self.store.lock:
            return {
                key.removeprefix(prefix): found.body
                for key, found in self.store.objects.items()
                if key.startswith(prefix)
            }

    def close(self):
        self.shutdown()
        self.server_close()
