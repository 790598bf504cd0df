"""Outputs on mount points, overlays, private directories, and under ACLs."""

import os
import stat
import struct

import pytest

SORT = "run", "secondary-sort", "in"
ACCESS_ACL, DEFAULT_ACL = "system.posix_acl_access", "system.posix_acl_default"


def read_directory(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


@pytest.mark.parametrize("kind", ["directory", "file"])
def test_mount_point_is_rejected_at_submission(faro, mount, pairs, kind):
    tasks = faro.add_hook("map-start", limit=0)
    if kind == "directory":
        mount(faro / "out", "-t", "tmpfs", "tmpfs")
        message = faro.run_failing(*SORT, "--output", "out", "--overwrite")
    else:
        faro.write("out", "")
        bind = "unshare", "--mount", "sh", "-c", 'mount --bind out out && exec "$@"', "sh"
        message = faro.run_failing(
            "sort", "in", "--key", 1, "--output", "out", "--overwrite", prefix=bind
        )
    assert "out is a mount point" in message
    assert not tasks.passed


@pytest.mark.parametrize("fault", [None, "error", "restart"])
def test_overwrite_in_a_lower_layer_of_an_overlay(faro, mount, cluster, pairs, fault):
    faro.run(*SORT, "--output", "lower/out", "--reducers", 3)
    earlier = read_directory(faro / "lower/out")
    for name in "upper", "work":
        (faro / name).mkdir()
    layers = f"lowerdir={faro / 'lower'},upperdir={faro / 'upper'},workdir={faro / 'work'}"
    mount(faro / "top", "-t", "overlay", "-o", f"{layers},redirect_dir=off", "overlay")
    cluster.start(workers=1)
    moving = faro.add_hook("publish", when=lambda blocked: blocked.detail == "displaced", limit=2)
    job = cluster.submit(*SORT[1:], "--output", "top/out", "--overwrite", "--reducers", 2)
    moving.next().release()
    blocked = moving.next()
    assert not (faro / "top/out/_SUCCESS").exists()
    if fault == "error":
        blocked.drop()
        cluster.wait(job, status=1)
        assert read_directory(faro / "top/out") == earlier
        return
    if fault == "restart":
        cluster.coordinator.kill()
        cluster.start_coordinator()
    moving.close()
    cluster.wait(job)
    assert faro.read_parts("top/out") == pairs.get_expected_parts(2)


@pytest.mark.parametrize(
    "outputs",
    [
        ("--output", "private/out.csv"),
        ("--output", "private/new/out.csv"),
        ("--output", "private/of-client/out.csv"),
        ("--output", "out.csv", "--rejects", "private/bad.csv"),
    ],
)
def test_directory_that_differs_for_the_coordinator_is_rejected(faro, mount, cluster, outputs):
    faro.write("in.csv", "k\nb\na\n")
    (faro / "private/of-client").mkdir(parents=True)
    script = 'mount -t tmpfs none private && mkdir private/of-server && exec "$@"'
    cluster.start_coordinator(prefix=("unshare", "--mount", "sh", "-c", script, "sh"))
    cluster.add_worker()
    sort = "sort", "in.csv", "--key", "k"
    assert f"{outputs[-1]} would not appear here" in faro.run_failing(*sort, *outputs)

    # A directory that the client lacks can only mean the coordinator's.
    faro.run(*sort, "--output", "private/of-server/out.csv")
    with open(f"/proc/{cluster.coordinator.pid}/cwd/private/of-server/out.csv") as output:
        assert output.read() == "k\na\nb\n"


@pytest.mark.parametrize("options", [(), ("--parts", 2)])
def test_overwrite_adds_no_inherited_acl(faro, options):
    faro.write("in.csv", "k\nb\na\n")
    sort = "sort", "in.csv", "--key", "k", "--output", "shared/out", "--overwrite"
    faro.run(*sort, *(("--parts", 1) if options else ()))
    output = faro / "shared/out"
    (output / "part-r-00000" if options else output).chmod(0o640)
    # As after `setfacl -d -m u:65534:rx`: each entry is a tag, permissions and an id.
    entries = [(1, 7, -1), (2, 5, 65534), (4, 5, -1), (0x10, 5, -1), (0x20, 5, -1)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    os.setxattr(faro / "shared", DEFAULT_ACL, acl)

    faro.run(*sort, *options)
    files = sorted(output.glob("part-*")) if options else [output]
    assert [stat.S_IMODE(path.stat().st_mode) for path in files] == [0o640] * (2 if options else 1)
    for path in output, *files:
        assert not {ACCESS_ACL, DEFAULT_ACL} & set(os.listxattr(path))


@pytest.mark.parametrize("has_xattrs", [True, False])
def test_overwrite_recognises_only_the_group_files_of_the_result(faro, mount, has_xattrs):
    mount(faro / "disk", "-t", "tmpfs" if has_xattrs else "ramfs", "none")
    faro.write("in.csv", "k\nb\na\n")
    sort = "sort", "in.csv", "--key", "k", "--file-per-group", "--overwrite", "--output"
    for output in "disk/out", "disk/out", "disk/other":
        faro.run(*sort, output)
    expected_marker = b"" if has_xattrs else b"k=a.csv\nk=b.csv\n"
    assert (faro / "disk/out/_SUCCESS").read_bytes() == expected_marker
    (faro / "disk/other/k=a.csv").rename(faro / "disk/out/k=c.csv")
    assert "holds k=c.csv" in faro.run_failing(*sort, "disk/out")


def test_kernel_without_sync_file_range(faro):
    lines = [b"%099d\n" % (number * 7919 % 100) for number in range(100)]
    faro.write("in", b"".join(lines))
    faro.env["ASAN_OPTIONS"] += " detect_leaks=0"  # The leak check cannot run under strace.
    prefix = "strace", "-Df", "-o", os.devnull, "-e", "inject=sync_file_range:error=ENOSYS"
    faro.run(
        "sort", "in", "--no-header", "--key", 1, "--reducers", 2, "--output", "out", prefix=prefix
    )
    assert (faro / "out").read_bytes() == b"".join(sorted(lines))


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, for mount and UTS namespaces")
@pytest.mark.parametrize("source_name", ["systemd-private-faro", "disk"])
def test_coordinator_on_another_host_rejects_only_a_private_tmp(faro, cluster, source_name):
    faro.write("in", "k\nb\na\n")
    source, target = faro.root / source_name, faro / "results"
    source.mkdir()
    target.mkdir()
    script = f'hostname other-host && mount --bind {source} {target} && exec "$@"'
    cluster.start_coordinator(prefix=("unshare", "--mount", "--uts", "sh", "-c", script, "sh"))
    cluster.add_worker()
    command = "sort", "in", "--key", "k", "--output", "results/out.csv"
    if source_name == "disk":
        faro.run(*command)
        assert (source / "out.csv").read_text() == "k\na\nb\n"
    else:
        assert "would not appear here" in faro.run_failing(*command)
