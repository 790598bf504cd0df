"""Input and output in MinIO."""

import gzip
import math
import re

import boto3
import botocore.config
import botocore.exceptions
import pytest

from tests.harness.pairs import Pairs
from tests.harness.sandbox import FAULTY, ROOT, wait_until

KEY, SECRET, ENDPOINT = "testkey", "testsecret", "http://127.0.0.1:9000"


class Minio:
    def __init__(self, faro, daemon):
        self.faro, self.daemon = faro, daemon
        faro.env |= {
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_ENDPOINT_URL": ENDPOINT,
            "no_proxy": "*",
        }
        config = botocore.config.Config(proxies={}, retries={"max_attempts": 0})
        session = boto3.Session(KEY, SECRET, region_name="us-east-1")
        self.client = session.client("s3", endpoint_url=ENDPOINT, config=config)
        self.start()
        wait_until(self.create_bucket)

    def start(self):
        settings = {
            "MINIO_ROOT_USER": KEY,
            "MINIO_ROOT_PASSWORD": SECRET,
            "HOME": str(self.faro.root),
        }
        settings |= dict.fromkeys(["MINIO_UPDATE", "MINIO_BROWSER", "MINIO_CALLHOME_ENABLE"], "off")
        command = "minio", "server", "--quiet", "--address", "127.0.0.1:9000", self.faro.root / "s3"
        self.server = self.daemon(*command, env=self.faro.env | settings)

    def create_bucket(self):
        try:
            return self.client.create_bucket(Bucket="data")
        except (botocore.exceptions.BotoCoreError, botocore.exceptions.ClientError):
            return None

    def put(self, key, body):
        self.client.put_object(Bucket="data", Key=key, Body=body)

    def get_objects(self, prefix):
        listed = self.client.list_objects_v2(Bucket="data", Prefix=prefix).get("Contents", [])
        return {
            entry["Key"].removeprefix(prefix): self.client.get_object(
                Bucket="data", Key=entry["Key"]
            )["Body"].read()
            for entry in listed
        }

    def list_unfinished_uploads(self):
        """Looked up on the server's disk, since it lists them only key by key."""
        return list(self.faro.root.glob("s3/.minio.sys/multipart/*/*"))


@pytest.fixture
def s3(faro, daemon):
    return Minio(faro, daemon)


def make_result_objects(parts):
    return {"_SUCCESS": b""} | {f"part-r-{number:05}": part for number, part in enumerate(parts)}


def test_many_objects_and_a_restart_of_the_server(faro, s3, cluster):
    pairs = Pairs(3_000_000)
    lines = pairs.text.splitlines(keepends=True)
    for number in range(1100):
        s3.put(f"in/a b+c=é&{number}", lines[number])
    s3.put("in/large", b"".join(lines[1100:-50]))
    s3.put("in/packed.gz", gzip.compress(b"".join(lines[-50:])))
    s3.put("in/_hidden", b"x")
    s3.put("in/empty", b"")
    s3.put("inner", b"x")

    cluster.start()
    hooks = [faro.add_hook(name) for name in ("map-start", "reduce-start")]
    shape = "--split-size", "6M", "--reducers", 1
    job = cluster.submit("secondary-sort", "s3://data/in", "--output", "s3://data/out/", *shape)
    for hook in hooks:
        hook.next()
        s3.server.kill()
        s3.server.wait()
        hook.close()
        s3.start()
    status = cluster.wait(job)

    assert (status["input_files"], status["failed_attempts"]) == (1103, 0)
    assert s3.get_objects("out/") == make_result_objects(pairs.get_expected_parts())
    parts = math.ceil(len(pairs.get_expected_parts()[0]) / (24 << 20))
    assert parts > 1
    assert s3.client.head_object(Bucket="data", Key="out/part-r-00000")["ETag"].endswith(
        f'-{parts}"'
    )
    assert not s3.list_unfinished_uploads()


@pytest.mark.parametrize("end", ["failure", "cancel after a restart"])
def test_job_that_does_not_succeed_leaves_nothing(faro, s3, cluster, pairs, end):
    cluster.start()
    second = faro.add_hook("reduce-start", when=lambda blocked: blocked.detail == "1")
    job = cluster.submit(FAULTY, "in", "--output", "s3://data/out", "--reducers", 2)
    cluster.wait_for_tasks(job, "reduces", 1)
    assert s3.list_unfinished_uploads()
    if end == "failure":
        for _ in range(4):
            second.next().drop()
    else:
        cluster.coordinator.kill()
        cluster.start_coordinator()
        faro.run("cancel", job)
    cluster.wait(job, status=1)
    assert not s3.get_objects("out/")
    assert not s3.list_unfinished_uploads()


def test_overwrite_resumes_after_a_crash(faro, s3, cluster, pairs):
    sort = "secondary-sort", "in", "--output", "s3a://data/out"
    faro.run("run", *sort, "--reducers", 200)
    assert s3.get_objects("out/") == make_result_objects(pairs.get_expected_parts(200))
    assert "--overwrite" in faro.run_failing("run", *sort)

    cluster.start()
    publishing = faro.add_hook("publish", when=lambda blocked: blocked.detail == "gathered")
    job = cluster.submit(*sort, "--reducers", 2, "--overwrite")
    publishing.next()
    assert "_SUCCESS" not in s3.get_objects("out/")
    cluster.coordinator.kill()
    publishing.close()
    cluster.start_coordinator()
    cluster.wait(job)
    assert s3.get_objects("out/") == make_result_objects(pairs.get_expected_parts(2))

    s3.put("out/notes", b"precious")
    assert "will not replace" in faro.run_failing("run", *sort, "--overwrite")


def test_failed_overwrite_restores_a_large_result(faro, s3, pairs):
    earlier = make_result_objects([bytes(range(256)) * 40_000, b"small"])
    for name, body in earlier.items():
        s3.put(f"a b+é/{name}", body)
    publishing = faro.add_hook(
        "publish", when=lambda blocked: blocked.detail == "gathered", limit=1
    )
    sort = "run", "secondary-sort", "in", "--output", "s3://data/a b+é", "--overwrite"
    client = faro.start(*sort)
    publishing.next().drop()
    faro.wait_for_exit(client, 1)
    assert s3.get_objects("a b+é/") == earlier
    faro.run(*sort)
    assert s3.get_objects("a b+é/") == make_result_objects(pairs.get_expected_parts())
    assert not s3.list_unfinished_uploads()


def test_the_minimal_policy_of_the_docs_is_enough(faro, s3, pairs):
    for bucket in "logs", "results":
        s3.client.create_bucket(Bucket=bucket)
    s3.client.put_object(Bucket="logs", Key="clicks/a", Body=pairs.text)
    policy = re.search(r"```json\n(.*?)```", (ROOT / "docs/s3.md").read_text(), re.DOTALL)[1]
    sts = boto3.Session(KEY, SECRET, region_name="us-east-1").client(
        "sts", endpoint_url=ENDPOINT, config=botocore.config.Config(proxies={})
    )
    role = {"RoleArn": "arn:aws:iam::000000000000:role/any", "RoleSessionName": "test"}
    keys = sts.assume_role(**role, Policy=policy)["Credentials"]
    faro.env |= {
        "AWS_ACCESS_KEY_ID": keys["AccessKeyId"],
        "AWS_SECRET_ACCESS_KEY": keys["SecretAccessKey"],
        "AWS_SESSION_TOKEN": keys["SessionToken"],
    }
    sort = "run", "secondary-sort", "s3://logs/clicks/", "--overwrite", "--output"
    for reducers in 3, 1:
        done = faro.run(*sort, "s3://results/sorted", "--reducers", reducers)
        assert "warning" not in done.stderr
    part = s3.client.get_object(Bucket="results", Key="sorted/part-r-00000")
    assert [part["Body"].read()] == pairs.get_expected_parts()
    assert "s3:PutObject" in faro.run_failing(*sort, "s3://results/other")


def test_globs_and_errors(faro, s3):
    for key in "logs/1/a", "logs/2/b", "logs/3/c", "logs/(4)":
        s3.put(key, f"1 {ord(key[-1])}".encode())
    sort = "run", "secondary-sort", "--output", "-"
    assert faro.run(*sort, "s3://data/logs/{1,3}").stdout.endswith(b"-\n1\t97\n1\t99\n")
    assert faro.run(*sort, "s3://data/l*/(?)").stdout.endswith(b"-\n1\t41\n")
    assert "'s3://data/logs/*'" in faro.run_failing(*sort, "s3://data/logs")
    assert "no object matches" in faro.run_failing(*sort, "s3://data/log")
    assert "NoSuchBucket" in faro.run_failing(*sort, "s3://absent/x")

    starting = faro.add_hook("map-start")
    run = faro.start(*sort, "s3://data/logs/1/a")
    starting.next()
    s3.put("logs/1/a", b"2 22")
    starting.close()
    assert "the object changed" in faro.wait_for_exit(run, 1).stderr

    faro.env["AWS_SECRET_ACCESS_KEY"] = "wrong"
    assert "SignatureDoesNotMatch" in faro.run_failing(*sort, "s3://data/logs/1")
    del faro.env["AWS_SECRET_ACCESS_KEY"]
    assert "AWS_SECRET_ACCESS_KEY" in faro.run_failing(*sort, "s3://data/logs/1")
