"""Input and output in an S3 that misbehaves, or that others write to at the same time."""

import contextlib
import os
import signal
import sqlite3

import pytest

from tests.harness.pairs import Pairs
from tests.harness.s3 import (
    PREAMBLE,
    Reply,
    Upload,
    format_elements,
    make_error_reply,
    make_xml_reply,
)
from tests.harness.sandbox import FAULTY, wait_until

OUT = "--output", "s3://data/out"
SORT = "secondary-sort", "in", *OUT
TABLE, SORTED_TABLE = b"k\nb\na\n", b"k\na\nb\n"
SORT_IN_PLACE = "sort", "s3://data/t.csv", "--key", "k", "--output", "s3://data/t.csv"


@pytest.fixture
def s3(mock_s3):
    return mock_s3


def make_result_objects(parts):
    return {"_SUCCESS": b""} | {f"part-r-{number:05}": part for number, part in enumerate(parts)}


def block_at_publish_step(faro, step):
    """Blocks the first job that reaches `step`."""
    return faro.add_hook("publish", when=lambda blocked: blocked.detail == step, limit=1)


def run_concurrent_job(faro, *options, status=0):
    """Sorts other pairs to the same output, with a coordinator of its own."""
    other_pairs = Pairs(seed=1)
    faro.write("rival", other_pairs.text)
    env = {name: value for name, value in faro.env.items() if name != "FARO_COORDINATOR"}
    faro.run("run", "secondary-sort", "rival", *OUT, *options, env=env, status=status)
    return other_pairs


def truncate_reply(serve):
    body = serve().body
    return Reply(body=body[: len(body) * 2 // 3])


def drop_reply(serve):
    serve()


def test_round_trip(faro, s3):
    pairs = Pairs(200_000)
    lines = pairs.text.splitlines(keepends=True)
    s3.store.page_size = 2
    for number in range(5):
        s3.put(f"in/a b+&é{number}", lines[number])
    s3.put("in/large", b"".join(lines[5:]))
    faro.run("run", "secondary-sort", "s3://data/in", *OUT, "--reducers", 3, "--split-size", "1M")
    assert s3.get_objects("out/") == make_result_objects(pairs.get_expected_parts(3))
    assert not s3.store.uploads


BAD_REPLIES = {
    "empty": Reply(),
    "preamble": Reply(body=PREAMBLE + b"  "),
    "cut": Reply(body=PREAMBLE + b"<CompleteMultipartUploadResult><Key>out/"),
    "wrong root": make_xml_reply("html", "Welcome"),
    "error": make_error_reply(200, "InternalError"),
    "timeout": Reply(408),
    "conflict": make_error_reply(409, "OperationAborted"),
}


@pytest.mark.parametrize("reply", BAD_REPLIES)
def test_request_with_a_bad_reply_is_repeated(faro, s3, pairs, cluster, reply):
    s3.put("in", pairs.text)
    faults = [
        s3.inject(operation, lambda serve: BAD_REPLIES[reply])
        for operation in ("list_objects", "initiate", "upload_part", "complete")
    ]
    cluster.start(workers=1)
    job = cluster.submit("secondary-sort", "s3://data/in", *OUT, "--reducers", 2)
    assert cluster.wait(job)["failed_attempts"] == 0
    assert s3.get_objects("out/") == make_result_objects(pairs.get_expected_parts(2))
    assert not any(fault.remaining_count for fault in faults)


@pytest.mark.parametrize("reply", ["empty", "preamble", "cut"])
def test_completion_is_verified(faro, s3, pairs, reply):
    s3.inject("complete", lambda serve: BAD_REPLIES[reply])
    faro.run("run", *SORT, "--reducers", 2)
    assert s3.get_objects("out/") == make_result_objects(pairs.get_expected_parts(2))


@pytest.mark.parametrize("act", [truncate_reply, drop_reply])
def test_write_whose_reply_is_lost_counts(faro, s3, pairs, act):
    run_concurrent_job(faro, "--reducers", 3)
    s3.inject("complete", act, key="out/part-r-00001")
    for key in "out/_PUBLISHING", "out/_SUCCESS":
        s3.inject("put", drop_reply, key=key)
        s3.inject("delete", drop_reply, key=key)
    faro.run("run", *SORT, "--reducers", 2, "--overwrite")
    assert s3.get_objects("out/") == make_result_objects(pairs.get_expected_parts(2))


def test_directory_markers_of_emr_are_not_input(faro, s3):
    s3.put("t/day=1_$folder$", b"")
    s3.put("t/day=1/a.jsonl", b'{"n":1}\n')
    sort = "sort", "s3://data/t/", "--key", "n", "--output-format", "csv"
    assert faro.run(*sort).stdout == b"n,day\n1,1\n"


def test_truncated_listing_drops_no_input(faro, s3):
    pairs = Pairs(10)
    for number, line in enumerate(pairs.text.splitlines(keepends=True)):
        s3.put(f"in/{number}", line)
    s3.inject("list_objects", truncate_reply)
    faro.run("run", "secondary-sort", "s3://data/in", "--output", "out")
    assert faro.read_parts() == pairs.get_expected_parts()


@pytest.mark.parametrize("token", ["", "same"])
def test_listing_that_never_ends_is_an_error(faro, s3, token):
    page = make_xml_reply(
        "ListBucketResult", format_elements(IsTruncated="true", NextContinuationToken=token)
    )
    s3.inject("list_objects", lambda serve: page, times=5)
    s3.inject("list_objects", lambda serve: make_error_reply(403, "AskedTooOften"))
    assert "no new continuation token" in faro.run_failing(
        "run", "secondary-sort", "s3://data/in", *OUT
    )


@pytest.mark.parametrize("has_result", [False, True])
@pytest.mark.parametrize("other", ["deeper result", "another job's file", "stranger's part"])
def test_overwrite_replaces_only_a_direct_result(faro, s3, pairs, other, has_result):
    if has_result:
        run_concurrent_job(faro)
    if other == "deeper result":
        faro.run("run", "secondary-sort", "in", "--output", "s3://data/out/monday")
    elif other == "another job's file":
        faro.write("t.csv", TABLE)
        faro.run("sort", "t.csv", "--key", "k", "--output", "s3://data/out/t.csv")
    else:
        s3.put("out/part-00007", b"precious")
    before = s3.get_objects()
    assert "will not replace" in faro.run_failing("run", *SORT, "--overwrite")
    assert s3.get_objects() == before


def test_overwrite_replaces_a_copied_result(faro, s3, pairs):
    for name, body in make_result_objects([b"old", b"older"]).items():
        s3.put(f"out/{name}", body)
    faro.run("run", *SORT, "--overwrite")
    assert s3.get_objects("out/") == make_result_objects(pairs.get_expected_parts())


def test_overwrite_can_follow_a_failed_one(faro, s3, pairs):
    other_pairs = run_concurrent_job(faro, "--reducers", 2)
    s3.inject(
        "complete", lambda serve: make_error_reply(403, "AccessDenied"), key="out/part-r-00001"
    )
    sort = "run", *SORT, "--reducers", 2, "--overwrite"
    assert "AccessDenied" in faro.run_failing(*sort)
    assert s3.get_objects("out/") == make_result_objects(other_pairs.get_expected_parts(2))
    faro.run(*sort)
    assert s3.get_objects("out/") == make_result_objects(pairs.get_expected_parts(2))


def put_earlier_result(s3, first_part=b"old 0"):
    earlier = make_result_objects([first_part, b"", b"old 2"])
    for name, body in earlier.items():
        s3.put(f"out/{name}", body)
    return earlier


def deny_request(serve):
    return make_error_reply(403, "AccessDenied")


@pytest.mark.parametrize(
    ("operation", "name"),
    [
        ("get", "part-r-00002"),
        ("delete", "_SUCCESS"),
        ("complete", "part-r-00000"),
        ("complete", "part-r-00001"),
        ("delete", "part-r-00002"),
        ("put", "_SUCCESS"),
    ],
)
def test_failed_overwrite_restores_the_earlier_result(faro, s3, pairs, operation, name):
    earlier = put_earlier_result(s3)
    s3.inject(operation, deny_request, key=f"out/{name}")
    assert "AccessDenied" in faro.run_failing("run", *SORT, "--reducers", 2, "--overwrite")
    assert s3.get_objects("out/") == earlier
    assert not s3.store.uploads


def test_large_part_is_backed_up_and_restored_on_the_server(faro, s3, pairs):
    earlier = put_earlier_result(s3, bytes(range(256)) * 40_000)
    requests = s3.record_requests()
    s3.inject("complete", deny_request, key="out/part-r-00003")
    faro.run_failing("run", *SORT, "--reducers", 4, "--overwrite")
    assert s3.get_objects("out/") == earlier
    assert sum(request.operation == "copy_part" for request in requests) == 2
    assert not s3.store.uploads


def test_failed_rollback_keeps_the_backup_and_ends_after_a_restart(faro, s3, cluster, pairs):
    earlier = put_earlier_result(s3)
    outage = s3.inject("put", deny_request, key="out/_SUCCESS", times=100)
    cluster.start(workers=1)
    job = cluster.submit(*SORT, "--reducers", 2, "--overwrite")
    backup = f"out/_faro-backup-{job}/"
    assert backup in faro.run("wait", job, status=1).stderr
    assert s3.get_objects(backup) == earlier
    outage.remaining_count = 0
    cluster.coordinator.kill()
    cluster.start_coordinator()
    wait_until(lambda: s3.get_objects("out/") == earlier, "the rollback")


@pytest.mark.parametrize("step", ["backed-up", "gathered", "restored"])
def test_overwrite_that_is_killed_and_then_fails_is_rolled_back(faro, s3, cluster, pairs, step):
    earlier = put_earlier_result(s3)
    s3.inject("complete", deny_request, key="out/part-r-00001", times=100)
    cluster.start(workers=1)
    publishing = block_at_publish_step(faro, step)
    job = cluster.submit(*SORT, "--reducers", 2, "--overwrite")
    publishing.next()
    cluster.coordinator.kill()
    publishing.close()
    assert s3.get_objects(f"out/_faro-backup-{job}/") == earlier
    cluster.start_coordinator()
    cluster.wait(job, status=1)
    assert s3.get_objects("out/") == earlier


def test_overwrite_after_a_killed_local_run_deletes_its_backup(faro, s3, pairs):
    run_concurrent_job(faro, "--reducers", 3)
    publishing = block_at_publish_step(faro, "gathered")
    sort = "run", *SORT, "--reducers", 2, "--overwrite"
    client = faro.start(*sort)
    os.kill(publishing.next().pid, signal.SIGKILL)
    faro.wait_for_exit(client, 1)
    assert "out/_faro-backup-" in faro.run_failing(*sort)
    s3.remove("out/_PUBLISHING")
    faro.run(*sort)
    assert s3.get_objects("out/") == make_result_objects(pairs.get_expected_parts(2))


def test_sort_in_place(faro, s3):
    s3.put("t.csv", TABLE)
    faro.run(*SORT_IN_PLACE, "--overwrite")
    assert s3.get_objects() == {"t.csv": SORTED_TABLE}


@pytest.mark.parametrize("operation", ["upload_part", "complete"])
@pytest.mark.parametrize("changed", [{"t.csv": TABLE + b"c\n"}, {}], ids=["written", "deleted"])
def test_sort_in_place_loses_no_change(faro, s3, operation, changed):
    def change_before_serving(serve):
        s3.remove("t.csv")
        for key, body in changed.items():
            s3.put(key, body)
        return serve()

    s3.put("t.csv", TABLE)
    s3.inject(operation, change_before_serving)
    assert "deleted" in faro.run_failing(*SORT_IN_PLACE, "--overwrite")
    assert s3.get_objects() == changed
    assert not s3.store.uploads


def test_failed_publication_keeps_the_only_copy(faro, s3):
    def complete_then_deny(serve):
        s3.inject("head", lambda serve: make_error_reply(403, "AccessDenied"))
        return serve()

    s3.put("t.csv", TABLE)
    s3.inject("complete", complete_then_deny)
    assert "403" in faro.run_failing(*SORT_IN_PLACE, "--overwrite")
    assert s3.get_objects() == {"t.csv": SORTED_TABLE}


def test_one_of_two_jobs_to_a_key_succeeds(faro, s3):
    def run_concurrent_job_first(serve):
        faro.run("sort", "rival.csv", "--key", "k", *OUT)
        return serve()

    faro.write("t.csv", TABLE)
    faro.write("rival.csv", b"k\nz\n")
    s3.inject("complete", run_concurrent_job_first)
    assert "not modify it" in faro.run_failing("sort", "t.csv", "--key", "k", *OUT)
    assert s3.get_objects() == {"out": b"k\nz\n"}


@pytest.mark.parametrize("same_bytes", [False, True])
def test_job_does_not_replace_a_result_newer_than_itself(faro, s3, pairs, same_bytes):
    run_concurrent_job(faro, "--reducers", 2 if same_bytes else 3)
    publishing = block_at_publish_step(faro, "start")
    rejected_run = faro.start("run", *SORT, "--reducers", 2, "--overwrite")
    publishing.next()
    other_pairs = run_concurrent_job(faro, "--reducers", 2, "--overwrite")
    publishing.close()
    assert "not modify it" in faro.wait_for_exit(rejected_run, 1).stderr
    assert s3.get_objects("out/") == make_result_objects(other_pairs.get_expected_parts(2))
    assert not s3.store.uploads


@pytest.mark.parametrize("submitted", ["before", "meanwhile"])
def test_job_that_is_publishing_excludes_other_jobs(faro, s3, pairs, submitted):
    faro.write("rival", Pairs(seed=1).text)
    other_pairs = "run", "secondary-sort", "rival", *OUT, "--reducers", 3, "--overwrite"
    starting = faro.add_hook("map-start", limit=1 if submitted == "before" else 0)
    if submitted == "before":
        rejected_run = faro.start(*other_pairs)
        starting.next()
    publishing = block_at_publish_step(faro, "gathered")
    committed_run = faro.start("run", *SORT, "--reducers", 2)
    publishing.next()
    starting.close()
    if submitted == "meanwhile":
        rejected_run = faro.start(*other_pairs)
    assert "s3://data/out/_PUBLISHING" in faro.wait_for_exit(rejected_run, 1).stderr
    publishing.close()
    faro.wait_for_exit(committed_run)
    assert s3.get_objects("out/") == make_result_objects(pairs.get_expected_parts(2))


@pytest.mark.parametrize("name", ["part-r-00001", "part-r-00002", "_SUCCESS"])
def test_object_written_during_publication_is_retained(faro, s3, pairs, name):
    run_concurrent_job(faro, "--reducers", 3)
    publishing = block_at_publish_step(faro, "gathered")
    run = faro.start("run", *SORT, "--reducers", 2, "--overwrite")
    publishing.next()
    s3.put(f"out/{name}", b"precious")
    publishing.close()
    assert "not modify it" in faro.wait_for_exit(run, 1).stderr
    assert s3.get_objects("out/")[name] == b"precious"


def test_job_aborts_only_its_own_uploads(faro, s3, cluster, pairs):
    s3.store.uploads["theirs"] = Upload("out/part-r-00000")
    cluster.start()
    faro.add_hook("reduce-start", when=lambda blocked: blocked.detail == "1")
    job = cluster.submit(FAULTY, "in", *OUT, "--reducers", 2)
    cluster.wait_for_tasks(job, "reduces", 1)
    cluster.coordinator.kill()
    cluster.start_coordinator()
    faro.run("cancel", job)
    assert list(s3.store.uploads) == ["theirs"]


def strip_pins(plan):
    """Cuts a stored JobPlan before field 7. Fields 1 to 6 come first, and each has a length."""
    offset = 0
    while offset < len(plan) and plan[offset] >> 3 < 7:
        length = shift = 0
        while True:
            offset += 1
            length |= (plan[offset] & 127) << shift
            shift += 7
            if plan[offset] < 128:
                break
        offset += 1 + length
    return plan[:offset]


def rewrite_in_format_1(cluster):
    with contextlib.closing(sqlite3.connect(cluster.state / "journal.sqlite")) as journal:
        journal.create_function("without_pins", 1, strip_pins)
        journal.executescript("""
            UPDATE plans SET plan = without_pins(plan);
            ALTER TABLE uploads RENAME TO newer;
            CREATE TABLE uploads (job BLOB REFERENCES plans ON DELETE CASCADE, name BLOB,
                                  PRIMARY KEY (job, name)) WITHOUT ROWID;
            INSERT INTO uploads SELECT DISTINCT job, name FROM newer;
            DROP TABLE newer;
            DROP TABLE timeline;
            PRAGMA user_version = 1;
        """)


def kill_while_publishing(faro, cluster, step, journal_format):
    """Returns the job, which has replaced or is about to replace an earlier result."""
    run_concurrent_job(faro, "--reducers", 3)
    cluster.start(workers=1)
    publishing = block_at_publish_step(faro, step)
    job = cluster.submit(*SORT, "--reducers", 2, "--overwrite")
    publishing.next()
    cluster.coordinator.kill()
    publishing.close()
    if journal_format == 1:
        rewrite_in_format_1(cluster)
    return job


@pytest.mark.parametrize("journal_format", [1, 2])
@pytest.mark.parametrize("step", ["start", "gathered", "moved"])
def test_publication_resumes(faro, s3, cluster, pairs, step, journal_format):
    job = kill_while_publishing(faro, cluster, step, journal_format)
    cluster.start_coordinator()
    cluster.wait(job)
    assert s3.get_objects("out/") == make_result_objects(pairs.get_expected_parts(2))
    assert not s3.store.uploads


@pytest.mark.parametrize("journal_format", [1, 2])
@pytest.mark.parametrize("step", ["gathered", "moved"])
@pytest.mark.parametrize("replaced", [False, True], ids=["deleted", "replaced"])
def test_restart_preserves_what_came_later(
    faro, s3, cluster, pairs, replaced, step, journal_format
):
    job = kill_while_publishing(faro, cluster, step, journal_format)
    s3.remove("out/")
    expected = (
        make_result_objects(run_concurrent_job(faro, "--reducers", 2).get_expected_parts(2))
        if replaced
        else {}
    )
    cluster.start_coordinator()
    cluster.wait(job, status=1)
    assert s3.get_objects("out/") == expected
    assert not s3.store.uploads


def test_migrated_job_aborts_only_its_own_uploads(faro, s3, cluster, pairs):
    job = kill_while_publishing(faro, cluster, "start", journal_format=1)
    s3.put("out/notes", b"precious")
    s3.store.uploads["theirs"] = Upload("out/part-r-00000")
    before = s3.get_objects()
    cluster.start_coordinator()
    assert "will not replace" in cluster.wait(job, status=1)["error"]
    assert s3.get_objects() == before
    assert list(s3.store.uploads) == ["theirs"]
    assert "may be another job's" in cluster.coordinator.read_log()
