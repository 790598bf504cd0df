"""Slurm, Kubernetes and systemd, each validated by its own software."""

import json
import re
import secrets
import shlex
import subprocess

import psutil
import pytest

from tests.harness.sandbox import FARO, ROOT, wait_until

SLURM_CONF = """\
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket={0}/munge.socket
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation={0}/slurm
SlurmdSpoolDir={0}/%n
SlurmctldPidFile={0}/controller.pid
SlurmdPidFile={0}/%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
ReturnToService=2
KillOnBadExit=1
WaitTime=1
JobRequeue=0
NodeName=n[1-2] NodeHostname=localhost NodeAddr=127.0.0.1 Port=[17001-17002] CPUs=1
PartitionName=all Nodes=ALL Default=YES State=UP
"""


SORT = "faro run secondary-sort in --output out --reducers 2 --split-size 4K"


@pytest.fixture
def slurm(faro, daemon):
    """Two idle nodes. Gives the slurmd of each by name."""
    root = faro.root
    root.chmod(0o755)
    # Without a second address, Slurm cannot resolve even the first.
    subprocess.run(["ip", "addr", "add", "127.0.0.2/8", "dev", "lo"], check=True)
    for directory in "slurm", "n1", "n2":
        (root / directory).mkdir()
    (root / "slurm.conf").write_text(SLURM_CONF.format(root))
    faro.env |= {
        "SLURM_CONF": str(root / "slurm.conf"),
        "PATH": f"{FARO.parent}:{faro.env['PATH']}",
    }
    subprocess.run(["mungekey", "--create", "--keyfile", root / "key"], check=True)
    files = [f"--{name}-file={root}/{name}" for name in ("key", "pid", "seed")]
    daemon("munged", "-F", *files, f"--socket={root}/munge.socket", "--origin=127.0.0.1")
    wait_until((root / "munge.socket").exists)
    daemon("slurmctld", "-D")
    nodes = {node: daemon("slurmd", "-D", "-N", node) for node in ("n1", "n2")}
    wait_until(
        lambda: faro.wait_for_exit(faro.spawn("sinfo", "-ho", "%D %t"), None).stdout == b"2 idle\n"
    )
    yield nodes
    print((faro / "log").read_text(), *(p.cmdline() for p in faro.list_processes()), sep="\n")


def run_sbatch(faro, script, *options):
    command = "sbatch", "--wait", "--nodes=2", "--output=log", *options
    return faro.spawn(*command, ROOT / "deploy/slurm.sbatch", "sh", "-c", script)


@pytest.mark.parametrize("export", ["ALL", "PATH,TMPDIR,FARO_TEST_HOOKS"])
def test_job_runs_through_slurm(faro, slurm, pairs, export):
    faro.wait_for_exit(
        run_sbatch(faro, f"faro workers && {SORT} && exit 7", f"--export={export}"), 7
    )
    assert (faro / "log").read_text().count(" active ") == 2
    assert faro.read_parts() == pairs.get_expected_parts(2)
    assert not faro.list_processes("--listen")


@pytest.mark.parametrize("lost", ["node", "worker"])
def test_job_on_slurm_survives_the_loss_of_a(faro, slurm, pairs, lost):
    faro.env["FARO_WORKER_OPTIONS"] = f"--scratch {faro.root}/disks/workers"
    maps = faro.add_hook("map-start")
    batch = run_sbatch(faro, SORT)
    workers = [psutil.Process(maps.next().pid) for _ in slurm]
    victim = next(worker for worker in workers if worker.environ()["SLURMD_NODENAME"] == "n2")
    assert len(list(faro.root.glob("disks/workers/*"))) == 2
    if lost == "node":
        step_daemon = victim.parent()
        assert step_daemon.name() == "slurmstepd"
        for process in slurm["n2"], step_daemon, victim:
            process.kill()
        faro.wait_for_exit(
            faro.spawn("scontrol", "update", "NodeName=n2", "State=DOWN", "Reason=test")
        )
    else:
        victim.kill()
    maps.close()
    faro.wait_for_exit(batch)
    assert faro.read_parts() == pairs.get_expected_parts(2)
    assert not faro.list_processes("--listen")


def test_api_server_accepts_the_manifests(faro, daemon):
    root, token = faro.root, secrets.token_hex(16)
    faro.env["HOME"] = str(root)
    subprocess.run(["openssl", "genrsa", "-out", root / "key", "2048"], check=True)
    (root / "tokens").write_text(f"{token},admin,1,system:masters\n")
    etcd = "http://127.0.0.1:2379"
    daemon(
        "etcd",
        f"--data-dir={root}/etcd",
        f"--listen-client-urls={etcd}",
        f"--advertise-client-urls={etcd}",
    )
    daemon(
        *("kube-apiserver", f"--etcd-servers={etcd}", f"--cert-dir={root}/certs"),
        *("--bind-address=127.0.0.1", "--advertise-address=127.0.0.1"),
        *("--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.96.0.0/24"),
        *(f"--token-auth-file={root}/tokens", "--service-account-issuer=https://127.0.0.1:6443"),
        *(
            f"--service-account-key-file={root}/key",
            f"--service-account-signing-key-file={root}/key",
        ),
    )

    def run_kubectl(*arguments, status=0):
        access = f"--certificate-authority={root}/certs/apiserver.crt", f"--token={token}"
        process = faro.spawn("kubectl", "--server=https://127.0.0.1:6443", *access, *arguments)
        return faro.wait_for_exit(process, status)

    wait_until(lambda: run_kubectl("get", "--raw", "/readyz", status=None).returncode == 0)
    run_kubectl("create", "namespace", "faro")
    run_kubectl("label", "namespace", "faro", "pod-security.kubernetes.io/warn=restricted")
    faro.run("credentials", "secrets")
    run_kubectl("-n", "faro", "create", "secret", "generic", "faro", "--from-file=secrets")
    apply = (
        "-n",
        "faro",
        "apply",
        "--dry-run=server",
        "--validate=strict",
        "--warnings-as-errors",
        "-f",
    )
    assert run_kubectl(*apply, ROOT / "deploy/kubernetes").stdout.count(b"created") == 3

    for item in json.loads(run_kubectl(*apply, ROOT / "deploy/kubernetes", "-o", "json").stdout)[
        "items"
    ]:
        if item["kind"] != "Service":
            pod = item["spec"]["template"]["spec"]
            [container] = pod["containers"]
            assert {"name": "TMPDIR", "value": "/tmp"} in container["env"]
            assert {"name": "tmp", "mountPath": "/tmp"} in container["volumeMounts"]
            assert {"name": "tmp", "emptyDir": {"sizeLimit": "1Gi"}} in pod["volumes"]

    workers = (ROOT / "deploy/kubernetes/workers.yaml").read_text()
    lax = faro.write("lax.yaml", workers.replace("runAsNonRoot: true", ""))
    assert "restricted" in run_kubectl(*apply, lax, status=1).stderr


@pytest.mark.parametrize("role", ["coordinator", "worker"])
def test_systemd_accepts_the_unit(faro, role):
    name = f"faro-{role}.service"
    text = (ROOT / "deploy/systemd" / name).read_text()
    unit = faro.write(name, text.replace("/usr/bin/faro", str(FARO)))
    done = faro.wait_for_exit(faro.spawn("systemd-analyze", "verify", unit))
    assert name not in done.stdout.decode() + done.stderr
    faro.wait_for_exit(
        faro.spawn("systemd-analyze", "security", "--offline=true", "--threshold=30", unit)
    )


@pytest.mark.parametrize("role", ["coordinator", "worker"])
def test_unit_makes_the_environment_file_private(faro, role):
    text = (ROOT / f"deploy/systemd/faro-{role}.service").read_text()
    [command] = re.findall(r"^ExecStartPre=-\+(.*)", text, re.MULTILINE)
    arguments = shlex.split(command.replace("/etc/faro", str(faro.directory)))
    assert not faro.wait_for_exit(faro.spawn(*arguments)).stderr
    environment_file = faro.write("environment", "AWS_SECRET_ACCESS_KEY=secret\n")
    environment_file.chmod(0o644)
    faro.wait_for_exit(faro.spawn(*arguments))
    assert environment_file.stat().st_mode & 0o777 == 0o640
