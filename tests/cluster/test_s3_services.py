"""What Amazon S3 and its likes demand, allow and take long over, acted out by the mock."""

import base64
import contextlib
import gzip
import hashlib
import re
import signal
import threading

import pytest

from tests.harness.pairs import Pairs
from tests.harness.s3 import Reply, format_elements, make_error_reply, make_xml_reply
from tests.harness.sandbox import FAULTY, TIME_LIMIT, wait_until

OUT = "--output", "s3://data/out"
ONE_SLOT = "--workers", 1, "--slots", 1
MIB = 1 << 20


@pytest.fixture
def s3(mock_s3):
    return mock_s3


def read_parts(s3):
    return [body for _, body in sorted(s3.get_objects("out/part").items())]


def add_request_barrier(s3, count, chosen):
    """Blocks the first `count` chosen requests until all arrive. Returns a check that they did."""
    barrier = threading.Barrier(count, timeout=TIME_LIMIT / 3)
    permits = threading.Semaphore(count)

    def wait_at_barrier(request):
        if chosen(request) and permits.acquire(blocking=False):
            with contextlib.suppress(threading.BrokenBarrierError):
                barrier.wait()

    s3.rules.append(wait_at_barrier)
    return lambda: not barrier.broken and not permits.acquire(blocking=False)


def get_byte_range(request):
    first, last = map(int, request.headers["range"].removeprefix("bytes=").split("-"))
    return range(first, last + 1)


def test_a_large_object_is_read_ahead_and_written_in_equal_parts_in_parallel(faro, s3):
    faro.run("run", "teragen", "--records", 600_000, "--ascii", "--reducers", 1, "--output", "in")
    (records,) = faro.read_parts("in")
    s3.put("in", records)
    requests = s3.record_requests()
    reads_met = add_request_barrier(
        s3, 6, lambda r: r.operation == "get" and get_byte_range(r).start >= 16 * MIB
    )
    parts_met = add_request_barrier(s3, 2, lambda request: request.operation == "upload_part")
    copy = "-mapper", "cat", "-numReduceTasks", 0, "--split-size", "100M"
    faro.run("streaming", "-input", "s3://data/in", "-output", "s3://data/out", *copy, *ONE_SLOT)

    (written,) = read_parts(s3)
    assert written.replace(b"\t\n", b"\r\n") == records
    assert reads_met()
    assert parts_met()
    assert (
        sum(len(get_byte_range(r)) for r in requests if r.operation == "get") < len(records) + MIB
    )
    sizes = [len(request.body) for request in requests if request.operation == "upload_part"]
    assert sorted(sizes) == [len(written) - 48 * MIB, 24 * MIB, 24 * MIB]


def test_small_files_are_sent_in_parallel_on_few_connections(faro, s3):
    for number in range(200):
        s3.put(f"in/{number:03}.csv", f"k\n{number}\n".encode())
    requests = s3.record_requests()
    checks = [
        add_request_barrier(
            s3, 8, lambda request: request.operation == "get" and request.key > "in/100"
        ),
        add_request_barrier(s3, 8, lambda request: request.operation == "upload_part"),
        add_request_barrier(
            s3, 8, lambda request: request.operation == "complete" and request.key > "out/k=1"
        ),
    ]
    faro.run("sort", "s3://data/in/", "--key", "k", "--file-per-group", *OUT, *ONE_SLOT)
    bodies = sorted(body for body in s3.get_objects("out/").values() if body)
    assert bodies == sorted(s3.get_objects("in/").values())
    assert [check() for check in checks] == [True] * 3
    assert len({request.port for request in requests}) < len(requests) / 8


def test_a_part_that_fails_after_its_task_has_written_it_fails_the_task(faro, s3, pairs):
    s3.inject(
        "upload_part", lambda serve: make_error_reply(400, "InvalidArgument"), times=float("inf")
    )
    message = faro.run_failing("run", "secondary-sort", "in", *OUT)
    assert "S3 rejected UploadPart with 400 InvalidArgument" in message
    assert not s3.get_objects()
    assert not s3.store.uploads


def test_a_bucket_with_object_lock_gets_checksums(faro, s3, pairs):
    def require_checksum(request):
        digest = base64.b64encode(hashlib.md5(request.body).digest()).decode()
        is_rejected = request.method == "PUT" and request.headers.get("content-md5") != digest
        return is_rejected and make_error_reply(400, "InvalidRequest")

    s3.rules.append(require_checksum)
    faro.run("run", "secondary-sort", "in", *OUT)
    assert read_parts(s3) == pairs.get_expected_parts()


def test_only_an_idle_timeout_ends_a_request(faro, s3, pairs):
    """These two have to take longer than the time-out."""
    ended = threading.Event()

    def delay_reply(serve):
        reply = serve()
        return Reply(body=reply.body, before_byte=lambda location: location < 5 and ended.wait(0.5))

    s3.put("in", pairs.text)
    faro.env["FARO_S3_TIMEOUT"] = "1"
    requests = s3.record_requests()
    s3.inject("get", lambda serve: ended.wait(TIME_LIMIT) and None)
    s3.inject("initiate", delay_reply)
    faro.run("run", "secondary-sort", "s3://data/in", *OUT, "--reducers", 1)
    ended.set()
    assert read_parts(s3) == pairs.get_expected_parts()
    assert [request.operation for request in requests].count("initiate") == 1


@pytest.mark.parametrize("region_source", ["header", "body"])
def test_a_bucket_in_another_region_is_followed(faro, s3, pairs, region_source):
    def redirect_to_region(request):
        if request.signer[1] == "eu-north-1":
            return None
        if region_source == "header":
            return Reply(301, headers={"x-amz-bucket-region": "eu-north-1"})
        cause = format_elements(Code="AuthorizationHeaderMalformed", Region="eu-north-1")
        return make_xml_reply("Error", cause, 400)

    s3.put("in", pairs.text)
    requests = s3.record_requests()
    s3.rules.append(redirect_to_region)
    faro.run("run", "secondary-sort", "s3://data/in", *OUT, "--reducers", 1, *ONE_SLOT)
    assert read_parts(s3) == pairs.get_expected_parts()
    assert sum(request.signer[1] != "eu-north-1" for request in requests) == 2  # One a process.


def test_raw_bytes_are_requested_from_google(faro, s3, pairs):
    def transcode_reply(request):
        if request.operation != "get":
            return None
        assert "accept-encoding" not in request.headers["authorization"]
        if request.headers.get("accept-encoding") != "gzip":
            return Reply(body=pairs.text)
        reply = s3.store.dispatch_request(request)
        reply.headers["Content-Encoding"] = "gzip"
        return reply

    s3.put("in.gz", gzip.compress(pairs.text))
    s3.rules.append(transcode_reply)
    faro.run("run", "secondary-sort", "s3://data/in.gz", "--output", "out")
    assert faro.read_parts() == pairs.get_expected_parts()


@pytest.mark.parametrize("typed", ["logs/", "logs"])
def test_a_directory_is_listed_without_its_siblings(faro, s3, typed):
    pairs = Pairs(10)
    s3.store.page_size = 2
    s3.put("logs/a", pairs.text)
    for number in range(20):
        s3.put(f"logs-archive/{number}", b"x")
    requests = s3.record_requests()
    faro.run("run", "secondary-sort", f"s3://data/{typed}", "--output", "out")
    assert faro.read_parts() == pairs.get_expected_parts()
    assert sum(request.operation == "list_objects" for request in requests) <= 2


@pytest.mark.parametrize("location", ["here", "cluster"])
def test_ctrl_c_stops_a_listing(faro, s3, cluster, location):
    pages = []

    def serve_endless_listing(request):
        pages.append(request)
        page = format_elements(IsTruncated="true", NextContinuationToken=len(pages))
        return make_xml_reply("ListBucketResult", page)

    s3.rules.append(serve_endless_listing)
    if location == "cluster":
        cluster.start(workers=1)
    run = faro.start("run", "secondary-sort", "s3://data/logs/", "--output", "out")
    wait_until(lambda: len(pages) > 3, "the listing")
    run.send_signal(signal.SIGINT)
    assert "may still be running" not in faro.wait_for_exit(run, -signal.SIGINT).stderr
    if location == "cluster":
        assert cluster.run_json("jobs") == []


DENIALS = {
    "list_objects": "ListObjectsV2 with 403 AccessDenied.* s3:ListBucket ",
    "get": "GetObject with 403 AccessDenied.* s3:GetObject ",
    "head": "HeadObject with 403;.* s3:GetObject, and s3:ListBucket",
    "initiate": "CreateMultipartUpload with 403 AccessDenied.* s3:PutObject ",
}


@pytest.mark.parametrize("operation", DENIALS)
def test_a_denial_names_the_operation_and_the_permission(faro, s3, operation):
    s3.put("in/a", b"1 2\n")
    s3.inject(operation, lambda serve: make_error_reply(403, "AccessDenied"), times=float("inf"))
    message = faro.run_failing("run", "secondary-sort", "s3://data/in/", *OUT)
    assert re.search(DENIALS[operation], message)
    assert "signed by AWS_ACCESS_KEY_ID" in message


def test_a_denied_clean_up_is_reported_and_does_not_delay_the_next_start(faro, s3, cluster, pairs):
    denial = s3.inject(
        "abort", lambda serve: make_error_reply(403, "AccessDenied"), times=float("inf")
    )
    cluster.start(workers=1)
    assert "warning" not in faro.run("run", "secondary-sort", "in", *OUT).stderr

    second = faro.add_hook("reduce-start", when=lambda blocked: blocked.detail == "1")
    job = cluster.submit(FAULTY, "in", "--output", "s3://data/other", "--reducers", 2)
    cluster.wait_for_tasks(job, "reduces", 1)
    faro.run("cancel", job)
    second.close()
    warning = r"stay stored, and billed.*s3:AbortMultipartUpload"
    assert re.search(warning, faro.run("wait", job, status=1).stderr)

    cluster.coordinator.stop()
    denial.remaining_count = 0
    is_listening = threading.Event()
    s3.inject("abort", lambda serve: is_listening.wait(2 * TIME_LIMIT) and serve())
    cluster.start_coordinator()
    assert re.search(warning, "".join(cluster.get_status(job)["notes"]))
    assert s3.store.uploads
    is_listening.set()
    wait_until(lambda: not s3.store.uploads, "the clean-up")
