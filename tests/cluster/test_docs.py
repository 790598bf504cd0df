"""Runs the `console` blocks of the docs in a copy of examples/, and compares what they print.

A `cpp` or `python` block is a file there, named by the comment that it starts with. The `pycon`
blocks run under doctest."""

import re
import shutil
import sys

import pytest

from tests.harness.sandbox import BUILD, FARO, ROOT

PAGES = [page for page in sorted(ROOT.glob("docs/*.md")) if "```console" in page.read_text()]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_print_what_the_page_shows(faro, page):
    shutil.copytree(ROOT / "examples", faro.directory, dirs_exist_ok=True)
    faro.env |= {"PATH": f"{FARO.parent}:{faro.env['PATH']}", "LC_ALL": "C"}
    faro.env["PKG_CONFIG_PATH"] = str(BUILD / "lib/pkgconfig")
    listings = re.findall(r"```cpp\n(.*?)\n(.*?)```", page.read_text(), re.DOTALL)
    for name, text in listings:
        assert f" {name.removeprefix('// ')} $(pkg-config" in page.read_text(), "it is not compiled"
        faro.write(name.removeprefix("// "), text)
    for name, text in re.findall(r"```python\n# (\S+\.py)\n(.*?)```", page.read_text(), re.DOTALL):
        faro.write(name, f"# {name}\n{text}")
    session = "".join(re.findall(r"```console\n(.*?)```", page.read_text(), re.DOTALL))
    steps = re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", session, re.MULTILINE)
    assert steps
    for command, documented_output in steps:
        assert (
            faro.wait_for_exit(faro.spawn("bash", "-c", command)).stdout.decode()
            == documented_output
        ), command


def test_readme_commands_run_as_written(faro):
    """All but the first block, which builds Faro and runs these tests."""
    readme = (ROOT / "README.md").read_text()
    [listing] = re.findall(r"```python\n(.*?)```", readme, re.DOTALL)
    assert listing in (ROOT / "examples/totals.py").read_text()
    shutil.copytree(ROOT / "examples", faro / "examples")
    (faro / "build").symlink_to(BUILD)
    faro.env["HOME"] = str(faro.directory)
    script = "".join(re.findall(r"```sh\n(.*?)```", readme, re.DOTALL)[1:])
    output = faro.wait_for_exit(faro.spawn("bash", "-ec", script + "wait")).stdout
    assert b"al,/pay,130.49\n" in output
    assert len(faro.read_parts("sorted")) == 2
    assert (faro / ".local/bin/faro").is_file()


def test_python_prints_what_the_page_shows(faro):
    shutil.copytree(ROOT / "examples", faro.directory, dirs_exist_ok=True)
    faro.env |= {"FARO": str(FARO), "PYTHONPATH": str(ROOT / "python")}
    blocks = re.findall(r"```pycon\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    assert blocks
    faro.write("session.txt", "\n".join(blocks))
    doctest = faro.spawn(sys.executable, "-m", "doctest", "-o", "ELLIPSIS", "session.txt")
    done = faro.wait_for_exit(doctest, status=None)
    assert done.returncode == 0, done.stdout.decode() + done.stderr
