"""Piped input cannot be read twice, so its upload resumes after each kind of interruption."""

import pytest

ROWS = [b"%099d\n" % (index * 7919 % 70_000) for index in range(70_000)]  # Four chunks.
SORT = "sort", "--no-header", "--key", 1, "--output", "out.csv"


def start_piped_sort(faro):
    faro.write("in", b"".join(ROWS))
    source = faro.spawn("cat", "in")
    return faro.start(*SORT, stdin=source.stdout)


def block_at_chunk(faro, chunk_index):
    hook = faro.add_hook("upload-reply", when=lambda _: len(hook.passed) == chunk_index, limit=1)
    return hook


@pytest.mark.parametrize("chunk_index", [0, 2, 3])
@pytest.mark.parametrize("fault", ["lost reply", "restart"])
def test_upload_resumes(faro, cluster, chunk_index, fault):
    cluster.start(workers=1)
    hook = block_at_chunk(faro, chunk_index)
    client = start_piped_sort(faro)
    blocked = hook.next()
    if fault == "restart":
        cluster.coordinator.kill()
        cluster.start_coordinator()
    else:
        blocked.drop()
    faro.wait_for_exit(client)
    assert (faro / "out.csv").read_bytes() == b"".join(sorted(ROWS))


def test_upload_fails_if_its_earlier_chunks_are_lost(faro, cluster):
    cluster.start(workers=1)
    hook = block_at_chunk(faro, 1)
    client = start_piped_sort(faro)
    blocked = hook.next()
    [partial] = cluster.state.glob("uploads/*")
    partial.unlink()
    blocked.release()
    assert "cannot resume at byte 4194304" in faro.wait_for_exit(client, status=1).stderr
    assert not (faro / "out.csv").exists()
    faro.children[-2].kill()  # The source of the pipe.
    faro.children[-2].wait()


def test_unreachable_coordinator_consumes_no_input(faro, cluster):
    cluster.start(workers=0).coordinator.stop()
    with faro.write("in", "a\n").open("rb") as stdin:
        client = faro.start(*SORT, stdin=stdin)
        assert "cannot reach" in faro.wait_for_exit(client, status=1).stderr
        assert stdin.tell() == 0


@pytest.mark.parametrize(
    "command",
    ["sort --format jsonl --key k", "sort --no-header --key 1", "run word-count -"],
)
def test_empty_pipe_replaces_no_result(faro, command):
    arguments = *command.split(), "--output", "out", "--overwrite"
    faro.run(*arguments, stdin=b'{"k":1}\n' if "jsonl" in command else b"a\n")
    assert "stdin is empty" in faro.run_failing(*arguments, stdin=b"")
