"""Where S3's credentials come from, and their renewal. Every endpoint is the mock."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import parse_qsl

import pytest

from tests.harness.s3 import Reply, format_elements, make_error_reply, make_xml_reply
from tests.harness.sandbox import wait_until

SORT = "sort", "s3://data/t.csv", "--key", "k"


class Aws:
    """The mock, with no keys in the environment."""

    def __init__(self, faro, s3):
        self.faro, self.s3 = faro, s3
        del faro.env["AWS_ACCESS_KEY_ID"], faro.env["AWS_SECRET_ACCESS_KEY"]
        self.config = Path(faro.env["AWS_CONFIG_FILE"])
        self.credentials = Path(faro.env["AWS_SHARED_CREDENTIALS_FILE"])
        s3.put("t.csv", b"k\nb\na\n")
        self.requests = s3.record_requests()

    def serve(self, path, handler):
        def route_request(request):
            return handler(request) if f"{request.bucket}/{request.key}" == path else None

        self.s3.rules.append(route_request)

    def sort(self):
        """Returns each (key, region, token) that S3 saw."""
        self.requests.clear()
        assert self.faro.run(*SORT).stdout == b"k\na\nb\n"
        return {
            (*(request.signer or (None, None)), request.headers.get("x-amz-security-token"))
            for request in self.requests
            if request.bucket == "data"
        }

    def use_process(self, key, minutes=60):
        """The process prints a file, which a later call replaces."""
        printed = self.faro.root / "printed keys"
        temp_file = self.faro.root / "draft"
        temp_file.write_text(
            json.dumps(make_temporary_credentials(key, "SessionToken", minutes) | {"Version": 1})
        )
        temp_file.replace(printed)
        if not self.config.exists():
            self.config.write_text(f'[default]\ncredential_process = cat "{printed}"\n')
        return printed


@pytest.fixture
def aws(faro, mock_s3):
    return Aws(faro, mock_s3)


def make_temporary_credentials(key, token_name, minutes=60):
    expiry = datetime.now(UTC) + timedelta(minutes=minutes)
    return {
        "AccessKeyId": key,
        "SecretAccessKey": "hush",
        token_name: f"{key}-token",
        "Expiration": expiry.strftime("%Y-%m-%dT%H:%M:%SZ"),
    }


def get_expected_signers(key, region="us-east-1"):
    return {(key, region, f"{key}-token")}


def test_no_credentials_names_the_settings_and_queries_no_metadata_service(faro, aws):
    faro.env["AWS_EC2_METADATA_SERVICE_ENDPOINT"] = aws.s3.address
    message = faro.run_failing(*SORT)
    assert "FARO_S3_CREDENTIALS=instance" in message
    assert "FARO_S3_CREDENTIALS=none" in message
    assert not aws.requests


def test_profiles_of_the_shared_files(faro, aws):
    aws.config.write_text(
        "\ufeff[default]\r\nregion=eu-west-1\r\n\r\n"
        "[ profile  'work' ] # Mine.\n; region = old\n  Region: ap-south-1\n"
        "  s3 =\n    region = no\n"
        "  aws_access_key_id = overruled\n[work]\nregion = not-a-profile\n"
    )
    aws.credentials.write_text(
        "[default]\naws_access_key_id = home\naws_secret_access_key = a=b\n"
        "[work]\nAWS_ACCESS_KEY_ID=work\naws_secret_access_key=x\naws_session_token=work-token\n"
    )
    assert aws.sort() == {("home", "eu-west-1", None)}
    faro.env["AWS_PROFILE"] = "work"
    assert aws.sort() == get_expected_signers("work", "ap-south-1")
    faro.env["AWS_PROFILE"] = "wrok"
    assert 'the profile "wrok" is in neither' in faro.run_failing(*SORT)
    faro.env |= {"AWS_ACCESS_KEY_ID": "own", "AWS_SECRET_ACCESS_KEY": "x", "AWS_REGION": "auto"}
    assert aws.sort() == {("own", "auto", None)}


@pytest.mark.parametrize(
    ("profile", "expected_text"),
    [
        ("sso_session = x", "aws configure export-credentials --profile default"),
        ("role_arn = x\naws_access_key_id = a\naws_secret_access_key = hush", "has role_arn"),
        ("aws_access_key_id = a", "lacks an access key or its secret"),
        ("credential_process = echo hush; echo log in >&2; exit 3", "status 3: log in"),
        ("credential_process = echo hush", "returned no JSON object"),
        ("credential_process = yes hush", "printed more than 64"),
        (
            "credential_process = printf %s "
            r"""'{"AccessKeyId": "a\nb", "SecretAccessKey": "hush"}'""",
            "line break",
        ),
        ("region = a/b", "not a valid region name"),
    ],
)
def test_a_bad_profile_is_explained_without_its_secret(faro, aws, profile, expected_text):
    aws.config.write_text(f"[default]\n{profile}\n")
    message = faro.run_failing(*SORT)
    assert expected_text in message
    assert "hush" not in message
    assert not aws.requests


def test_a_running_cluster_renews_credentials_before_they_expire(aws, cluster):
    aws.use_process("first", minutes=4)
    cluster.start(workers=1)
    assert aws.sort() == get_expected_signers("first")
    printed = aws.use_process("second", minutes=4)
    wait_until(lambda: aws.sort() == get_expected_signers("second"), "new keys")
    printed.unlink()

    def has_warned():
        assert aws.sort() == get_expected_signers("second")
        return "could not be renewed" in cluster.coordinator.read_log()

    wait_until(has_warned, "a failed renewal")


def test_credentials_are_retained_until_s3_rejects_them(faro, aws, cluster):
    aws.use_process("first")
    cluster.start(workers=1)
    assert aws.sort() == get_expected_signers("first")
    aws.use_process("second")
    assert aws.sort() == get_expected_signers("first")
    expired = {"first"}
    aws.s3.rules.append(
        lambda s3_request: s3_request.signer[0] in expired and make_error_reply(400, "ExpiredToken")
    )
    assert aws.sort() == get_expected_signers("first") | get_expected_signers("second")
    assert aws.sort() == get_expected_signers("second")
    expired.add("second")
    assert "ExpiredToken (signed by the credential_process" in faro.run_failing(*SORT)


def test_web_identity(faro, aws):
    role = "arn:aws:iam::123456789012:role/a+b"
    token = faro.root / "token"
    faro.env |= {"AWS_WEB_IDENTITY_TOKEN_FILE": str(token), "AWS_ROLE_ARN": role}
    busy = [Reply(503)]

    def assume_role(request):
        form = dict(parse_qsl(request.body.decode()))
        assert (request.method, request.signer) == ("POST", None)
        assert (form["Action"], form["RoleArn"]) == ("AssumeRoleWithWebIdentity", role)
        if busy:
            return busy.pop()
        if form["WebIdentityToken"] != "a.b&c":
            cause = format_elements(Code="InvalidIdentityToken", Message="No")
            return make_xml_reply("ErrorResponse", f"<Error>{cause}</Error>", 400)
        credentials = make_temporary_credentials("pod", "SessionToken")
        found = f"<Credentials>{format_elements(**credentials)}</Credentials>"
        result = f"<AssumeRoleWithWebIdentityResult>{found}</AssumeRoleWithWebIdentityResult>"
        return make_xml_reply("AssumeRoleWithWebIdentityResponse", result)

    aws.serve("/", assume_role)
    token.write_text("a.b&c\n")
    assert aws.sort() == get_expected_signers("pod")
    token.write_text("stale")
    assert "returned HTTP 400 InvalidIdentityToken" in faro.run_failing(*SORT)


def test_container_endpoint(faro, aws):
    def handle_request(request):
        if request.headers.get("authorization") != "Bearer x":
            return Reply(401)
        return Reply(body=json.dumps(make_temporary_credentials("task", "Token")).encode())

    aws.serve("v1/credentials", handle_request)
    address = f"{aws.s3.address}/v1/credentials"
    faro.env["AWS_CONTAINER_CREDENTIALS_FULL_URI"] = address
    assert "endpoint returned HTTP 401" in faro.run_failing(*SORT)
    token = faro.root / "token"
    token.write_text("Bearer x\n")
    faro.env["AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"] = str(token)
    assert aws.sort() == get_expected_signers("task")

    # This address would reach the mock too, but is none of those that may get the token.
    faro.env["AWS_CONTAINER_CREDENTIALS_FULL_URI"] = address.replace("127.0.0.1", "0.0.0.0")
    aws.requests.clear()
    assert "must be HTTPS, loopback" in faro.run_failing(*SORT)
    assert not aws.requests


def test_instance_role(faro, aws):
    def make_token_handler(body):
        def handle_request(request):
            is_known = request.headers.get("x-aws-ec2-metadata-token") == "ticket"
            return Reply(body=body.encode()) if is_known else Reply(401)

        return handle_request

    def issue_token(request):
        is_valid = "x-aws-ec2-metadata-token-ttl-seconds" in request.headers
        return Reply(body=b"ticket") if request.method == "PUT" and is_valid else Reply(400)

    roles = "latest/meta-data/iam/security-credentials/"
    aws.serve("latest/api/token", issue_token)
    aws.serve(roles, make_token_handler("reader\n"))
    aws.serve(
        roles + "reader",
        make_token_handler(json.dumps(make_temporary_credentials("host", "Token"))),
    )
    faro.env["AWS_EC2_METADATA_SERVICE_ENDPOINT"] = aws.s3.address + "/"
    faro.env["FARO_S3_CREDENTIALS"] = "instance"
    assert aws.sort() == get_expected_signers("host")


def test_a_public_object_is_read_unsigned_and_unlisted(faro, aws):
    faro.env["FARO_S3_CREDENTIALS"] = "none"
    aws.s3.rules.append(lambda request: not request.key and make_error_reply(403, "AccessDenied"))
    assert aws.sort() == {(None, None, None)}


def test_services_section_overrides_the_profiles_endpoint(aws, faro):
    address = faro.env.pop("AWS_ENDPOINT_URL")
    faro.env["FARO_S3_CREDENTIALS"] = "none"
    profile = f"[default]\nendpoint_url = {address}/wrong\nservices = local\n"
    aws.config.write_text(profile)
    assert "[services local]" in faro.run_failing(*SORT)
    services = f"s3 =\n  endpoint_url = {address}\nsts =\n  endpoint_url = {address}/sts\n"
    aws.config.write_text(f"{profile}[services local]\n{services}")
    assert aws.sort() == {(None, None, None)}


@pytest.mark.parametrize(
    ("style", "endpoint_host", "expected_host"),
    [
        ("virtual", "localhost", "data.localhost"),
        ("virtual", "127.0.0.1", "127.0.0.1"),
        ("path", "localhost", "localhost"),
        ("auto", "localhost", "localhost"),
    ],
)
def test_addressing_style(aws, faro, style, endpoint_host, expected_host):
    faro.env["AWS_ENDPOINT_URL"] = f"http://{endpoint_host}:{aws.s3.server_port}"
    faro.env["FARO_S3_CREDENTIALS"] = "none"
    aws.config.write_text(f"[default]\ns3 =\n  addressing_style = {style}\n")
    aws.sort()
    hosts = {request.headers["host"] for request in aws.requests}
    assert hosts == {f"{expected_host}:{aws.s3.server_port}"}
