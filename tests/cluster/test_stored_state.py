"""The state that a release left behind still opens. See tests/fixtures/make_state.py."""

import hashlib
import json
import os
import shutil

from tests.harness import samples
from tests.harness.history import check_history
from tests.harness.sandbox import BUILD, ROOT

FIXTURE = ROOT / "tests/fixtures/31612a0"


def test_ended_jobs_are_whole_and_the_unfinished_one_completes_correctly(faro, cluster):
    stored = json.loads((FIXTURE / "facts.json").read_text())
    directory = str(faro / "job").ljust(len(stored["folder"]), "_")
    assert len(directory) == len(stored["folder"]), "TMPDIR is too long"
    executable = BUILD / "libexec/faro/secondary-sort"
    digest = hashlib.sha256(executable.read_bytes()).hexdigest()

    # The journal gets this test's directory and today's executable. Their names are as long as the
    # stored ones, so no other byte moves.
    journal = (FIXTURE / "journal.sqlite").read_bytes()
    journal = journal.replace(stored["folder"].encode(), directory.encode())
    journal = journal.replace(stored["executable"].encode(), digest.encode())
    history = json.loads(json.dumps(stored["history"]).replace(stored["folder"], directory))
    (cluster.state / "uploads").mkdir(parents=True)
    (cluster.state / "journal.sqlite").write_bytes(journal)
    shutil.copy(executable, cluster.state / "uploads" / digest)

    faro.directory = faro / directory
    job = samples.make_secondary_sort_sample(faro)
    os.utime(faro / "in", ns=(stored["input_modified_ns"],) * 2)
    (faro / f".faro-{stored['unfinished']}").mkdir()

    cluster.start(workers=0)
    check_history(cluster, history)
    assert not cluster.get_status(stored["unfinished"])["ended"]
    cluster.add_worker()
    assert cluster.wait(stored["unfinished"])["counters"]["map_input_records"] == 600
    job.check()
