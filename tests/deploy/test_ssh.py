"""Three hosts with their own network, name and disk, reached by a non-root user of tcsh."""

import json
import shlex
import subprocess
import tarfile
from pathlib import Path

import psutil

from tests.harness.pairs import Pairs
from tests.harness.sandbox import BUILD, ROOT, wait_until

USER = "operator1"
AS_USER = "setpriv", "--reuid=4242", "--regid=4242", "--clear-groups"
HOSTS = ["10.77.0.1", "10.77.0.2", "10.77.0.3"]
# Hidden on the hosts, which therefore have none of Faro's dependencies.
LIBRARIES = "libgrpc*", "libprotobuf*", "libabsl*", "libhwy*", "libfmt*", "libspdlog*", "libcurl*"


def run_command(command, *arguments):
    subprocess.run([*command.split(), *map(str, arguments)], check=True)


class Site:
    def __init__(self, faro, daemon):
        self.faro, self.root, self.home = faro, faro.root, faro.root / "home"
        self.root.chmod(0o755)
        self.home.mkdir()
        passwd = (
            Path("/etc/passwd").read_text() + f"{USER}:*:4242:4242::{self.home}:/usr/bin/tcsh\n"
        )
        (self.root / "passwd").write_text(passwd)
        for key in "host", "id":
            run_command("ssh-keygen -q -t ed25519 -f", self.root / key, "-N", "")
        (self.root / "known").write_text(f"* {(self.root / 'host.pub').read_text()}")
        run_command("ip link add lan type bridge")
        run_command("ip addr add 10.77.0.100/24 dev lan")
        run_command("ip link set lan up")
        self.sshd = [self.start_host(daemon, number) for number in (1, 2, 3)]
        run_command("chown -R 4242", self.root / "id", faro.directory, faro.scratch, self.home)
        known = f"UserKnownHostsFile={self.root}/known"
        faro.env |= {
            "XDG_CONFIG_HOME": str(faro.directory / "config"),
            "FARO_SSH": f"ssh -F /dev/null -i {self.root}/id -o {known}",
        }

    def start_host(self, daemon, number):
        hidden = [p for name in LIBRARIES for p in Path("/usr/lib").glob(f"*/{name}.so.*")]
        script = f"""
            set -e
            hostname host{number}
            mount --bind {self.root}/passwd /etc/passwd
            for path in /run /var/tmp {self.faro.directory}; do mount -t tmpfs tmpfs $path; done
            mount -t tmpfs -o uid=4242 tmpfs {self.home}
            for library in {" ".join(str(p) for p in hidden if not p.is_symlink())}; do
                mount --bind /dev/null $library
            done
            mkdir /run/sshd
            ip link add eth0 type veth peer name host{number} netns {psutil.Process().pid}
            ip addr add 10.77.0.{number}/24 dev eth0
            ip link set lo up
            ip link set eth0 up
            exec /usr/sbin/sshd -D -e -f /dev/null -h {self.root}/host -o PidFile=none \\
                -o AuthorizedKeysFile={self.root}/id.pub -o StrictModes=no \\
                -o SetEnv=FARO_TEST_HOOKS={self.faro.hook_directory}
        """
        sshd = daemon("unshare", "--net", "--mount", "--uts", "sh", "-c", script, cwd="/")
        wait_until(lambda: ":0016 " in Path(f"/proc/{sshd.pid}/net/tcp").read_text(), "sshd")
        run_command(f"ip link set host{number} master lan up")
        return sshd

    def run_as_user(self, *command, status=0):
        script = f'mount --bind {self.root}/passwd /etc/passwd && exec "$@"'
        prefix = "unshare", "--mount", "sh", "-c", script, "sh"
        return self.faro.wait_for_exit(self.faro.spawn(*prefix, *AS_USER, *command), status)

    def get_root_path(self, host):
        return Path(f"/proc/{self.sshd[host].pid}/root")


def test_three_hosts_without_a_shared_disk(faro, daemon):
    package = subprocess.check_output([ROOT / "dev", "package", "tarball"], text=True).strip()
    with tarfile.open(package) as tarball:
        tarball.extractall(faro.root / "opt")
    site = Site(faro, daemon)
    client, script = (
        faro.root / "opt/faro/bin/faro",
        faro.root / "opt/faro/share/faro/deploy/cluster",
    )

    def run_up(*hosts, options=(), status=0):
        lines = (host if host == HOSTS[2] else f"{host} slots=1" for host in hosts)
        faro.write("hosts", "\n".join(lines))
        done = site.run_as_user(script, "up", "hosts", *options, status=status)
        faro.env.update(
            shlex.split(line)[1].split("=") for line in done.stdout.decode().splitlines()
        )
        return done.stderr

    def run_json(*arguments):
        return json.loads(site.run_as_user(client, *arguments, "--json").stdout)

    options = "--slots", 3, "--http", "0.0.0.0:7480"
    message = run_up(*HOSTS[:2], "10.77.0.100", options=options, status=1)
    assert "failed on: 10.77.0.100\n" in message and "Connection refused" in message
    first_two = {worker["id"] for worker in run_json("workers")}
    assert "The status page is at https://10.77.0.1:7480/\n" in run_up(*HOSTS)
    workers = run_json("workers")
    slots = sorted((worker["host"], worker["slots"]) for worker in workers)
    assert slots == [("host1", 1), ("host2", 1), ("host3", 3)]
    assert first_two < {worker["id"] for worker in workers}
    assert {process.uids().real for process in faro.list_processes("worker")} == {4242}
    assert "ca.pem" in site.run_as_user(client, "jobs", "--insecure", status=1).stderr

    pairs = Pairs(200_000)
    data = site.get_root_path(0) / faro.directory.relative_to("/")
    (data / "in").write_bytes(pairs.text)
    fetching = faro.add_hook("fetch")
    fetching.path.chmod(0o777)
    shape = "--reducers", 3, "--split-size", pairs.get_split_size(9)
    job = site.run_as_user(client, "submit", "secondary-sort", "in", "--output", "out", *shape)
    job = job.stdout.decode().strip()
    wait_until(lambda: run_json("status", job)["maps"]["done"] == 9)
    run_command("ip link set host3 nomaster")
    fetching.close()
    site.run_as_user(client, "wait", job)
    assert [
        part.read_bytes() for part in sorted(data.glob("out/part-*"))
    ] == pairs.get_expected_parts(3)
    assert run_json("status", job)["attempts"] > 12
    run_command("ip link set host3 master lan")

    # An upgrade restarts every server, and keeps the coordinator's state.
    before = {process.pid for process in faro.list_processes("--token-file")}
    (faro.root / "opt/faro/share/faro/newer").touch()
    run_up(*HOSTS)
    assert before.isdisjoint(process.pid for process in faro.list_processes("--token-file"))
    assert run_json("status", job)["state"] == "succeeded"

    assert site.run_as_user(script, "status", "hosts").stdout.count(b"is running") == 4
    [third] = (worker["id"] for worker in run_json("workers") if worker["host"] == "host3")
    assert f"10.77.0.3: {third}: " in site.run_as_user(script, "logs", "hosts").stdout.decode()
    site.run_as_user(client, "drain", third, "--wait")
    wait_until(lambda: len(faro.list_processes("worker")) == 2)
    messages = site.run_as_user(script, "status", "hosts").stdout.decode()
    assert f"10.77.0.3: {third} has drained\n" in messages
    site.run_as_user(script, "down", "hosts")
    assert not faro.list_processes("--token-file")
    assert not [path for host in range(3) for path in site.get_root_path(host).glob("var/tmp/*")]


def test_second_account_and_edited_hosts_file_do_not_disturb_the_cluster(faro, daemon):
    prefix = faro.root / "opt"
    faro.wait_for_exit(faro.spawn("cmake", "--install", BUILD, "--prefix", prefix))
    package = faro.root / "faro.tar.gz"
    faro.wait_for_exit(faro.spawn(ROOT / "deploy/bundle", prefix, package))
    site = Site(faro, daemon)
    faro.env = {name: value for name, value in faro.env.items() if not name.startswith("AWS")}
    faro.env["FARO_COORDINATOR"] = f"{HOSTS[0]}:7470"
    faro.write("hosts", "\n".join(HOSTS[:2]))

    def run_script(account, *arguments, status=0, variables=()):
        config = f"XDG_CONFIG_HOME={faro / account}"
        script = prefix / "share/faro/deploy/cluster"
        command = "env", config, *variables, script, *arguments, "--package", package
        done = site.run_as_user(*command, status=status)
        return done.stdout.decode() + done.stderr

    def list_workers(account, status=0):
        token_file = faro / account / "faro/clusters" / HOSTS[0] / "token"
        return faro.run("workers", "--token-file", token_file, status=status).stdout

    run_script("alice", "up", "hosts", variables=["AWS_SECRET_ACCESS_KEY=it's!"])
    servers = faro.list_processes("--token-file")
    assert [server.environ()["AWS_SECRET_ACCESS_KEY"] for server in servers] == ["it's!"] * 3
    run_script("bob", "up", "hosts")
    assert faro.list_processes("--token-file") == servers
    assert list_workers("alice").count(b"active") == list_workers("bob").count(b"active") == 2
    assert {file.stat().st_mode & 0o777 for file in faro.directory.glob("bob/*/*/*/*")} == {0o600}

    for hosts in HOSTS[1:2], [HOSTS[2], HOSTS[1]], [HOSTS[1], HOSTS[0]]:
        faro.write("edited", "\n".join(hosts))
        for action in "up", "status", "down":
            assert f"first host is {HOSTS[0]}," in run_script("alice", action, "edited", status=1)
        assert faro.list_processes("--token-file") == servers

    run_script("alice", "down", "hosts")
    run_script("carol", "up", "hosts")
    assert list_workers("alice").count(b"active") == 2

    run_script("bob", "up", "hosts", "--rotate-credentials")
    assert list_workers("bob").count(b"active") == 2
    list_workers("alice", status=1)
    assert "Replacing the credentials" in run_script("alice", "up", "hosts")
    assert list_workers("alice").count(b"active") == 2
    run_script("alice", "down", "hosts")
